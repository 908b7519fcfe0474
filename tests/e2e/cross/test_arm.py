"""Crashes and leaks under qemu-user. SPOOR_TRIPLET says what the build under test is for."""
import os

import pytest
from crashing import built, crashed_frames, died_by, find_chain, report_from
from harness import PREFIX, PROGRAMS, sh
from leaking import build_chain, chain_stacks, check_chain, check_known_leaks

TRIPLET = os.environ["SPOOR_TRIPLET"]
QEMU = f"qemu-{TRIPLET.split('-')[0]} -L /usr/{TRIPLET}"
CRASH, LEAKS = (f"{QEMU} -E LD_PRELOAD={PREFIX}/lib/libspoor-{name}.so"
                for name in ("crash", "leaks"))
if TRIPLET.startswith("arm"):
    MODES = ["-marm", "-mthumb" if TRIPLET.endswith("hf") else "-mthumb -march=armv7-a"]
else:
    MODES = ["-mbranch-protection=standard", "-mbranch-protection=pac-ret+b-key+leaf"]
COMPILERS = [f"{compiler} {mode}" for compiler in (f"{TRIPLET}-gcc", f"clang-22 --target={TRIPLET}")
             for mode in MODES]
NO_TABLES = "-fno-asynchronous-unwind-tables -fno-unwind-tables"
SCENARIOS = ["null_write", "null_call", "wild_call", "abort", "assert", "uncaught_exception",
             "qsort_callback", "in_signal_handler", "fiber", "thread_stack_overflow", "double_free",
             "phdr_lock_held", "eight_at_once", "static_destructor", "plugin_after_chdir"]


@pytest.fixture(scope="session")
def crashes(tmp_path_factory):
    compiler = f"{TRIPLET}-g++ {MODES[0]} -O2 -g -pthread"
    return built(tmp_path_factory, TRIPLET, f"{compiler} {PROGRAMS}/crashes.cpp -o crashes"
                 f" && {compiler} -shared -fPIC {PROGRAMS}/plugin.cpp -o plugin.so") / "crashes"


@pytest.mark.parametrize("name", SCENARIOS)
def test_crash(crashes, name):
    _, number, *chain = sh(f"{QEMU} {crashes} --list | grep '^{name} '").split()
    done, report = report_from(f"{CRASH} {crashes} {name}", timeout=120)
    assert died_by(done, int(number))
    find_chain(crashed_frames(report), chain)
    assert report["threads"][0]["end"] == "outermost frame"


def test_leaks():
    check_known_leaks(LEAKS, f"{TRIPLET}-gcc {MODES[0]}")


@pytest.mark.parametrize("tables", ["-funwind-tables", f"{NO_TABLES} -g", NO_TABLES])
@pytest.mark.parametrize("pointers", ["-fomit-frame-pointer", "-fno-omit-frame-pointer"])
def test_compilers_and_instruction_sets_in_one_stack(pointers, tables):
    build_chain(COMPILERS, f"{pointers} {tables}")
    for stack in chain_stacks(CRASH, LEAKS):
        check_chain(stack)


def test_with_neither_tables_nor_symbols():
    build_chain(COMPILERS, f"{NO_TABLES} -fno-omit-frame-pointer")
    sh(f"{TRIPLET}-strip prog -o stripped")
    whole, stripped = ([[frame["offset"] for frame in stack["frames"]]
                        for stack in chain_stacks(CRASH, LEAKS, program)]
                       for program in ("./prog", "./stripped"))
    assert stripped == whole


def test_the_command_runs():
    sh(f"{TRIPLET}-gcc -O2 -g {PROGRAMS}/lto.c -o prog")
    libraries = f"{PREFIX.parent}/sysroots/{TRIPLET}/usr/lib/{TRIPLET}"
    spoor = f"{QEMU} -E LD_LIBRARY_PATH={libraries} {PREFIX}/bin/spoor"
    assert "lto.c:" in sh(f"{spoor} resolve -e prog serve+0")
