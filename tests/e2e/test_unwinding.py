"""Whole stacks, whatever tables the code has: from the crash handler, and from capture."""
import pytest
from crashing import LINK, PRELOAD, built
from harness import PREFIX, PROGRAMS, sh
from leaking import CHAIN, build_chain, chain_stacks, check_chain

NO_TABLES = "-fno-asynchronous-unwind-tables -fno-unwind-tables"
COMPILERS = ["gcc", "clang-22"]


@pytest.fixture(scope="session")
def captures(tmp_path_factory):
    return built(tmp_path_factory, "captures",
                 f"g++ -O2 {PROGRAMS}/captures.cpp {LINK} -lspoor -o captures") / "captures"


@pytest.mark.parametrize("identity", ["sha1", "none"])
def test_capture_agrees_with_glibc_when_a_library_replaces_another(captures, identity):
    for name, slots in (("a", 20), ("b", 40)):
        sh(f"gcc -O2 -shared -fPIC -Wl,--build-id={identity} -DSLOTS={slots} {PROGRAMS}/through.c"
           f" -o {name}.so")
    lines = sh(f"{captures} ./a.so ./b.so ./a.so").splitlines()
    assert lines.count("same") == 6
    assert len({line for line in lines if line.startswith("at ")}) == 1


def test_capture_agrees_with_glibc_in_a_static_program():
    libraries = "-lspoor -lz -lzstd -llzma -liberty"
    sh(f"g++ -O2 -static {PROGRAMS}/captures.cpp {LINK} {libraries} -o static")
    assert sh("./static") == "same\n" * 3


@pytest.mark.parametrize("flags, methods", [
    ("", {"cfi"}),
    (f"{NO_TABLES} -g", {"cfi"}),
    (f"{NO_TABLES} -fno-omit-frame-pointer", {"frame pointer"}),
    (NO_TABLES, {"prologue", "frame pointer"}),
])
def test_each_frame_is_found_by_the_best_method_at_hand(flags, methods):
    build_chain(COMPILERS, flags)
    for stack in chain_stacks(PRELOAD, "spoor leaks --"):
        check_chain(stack)
        assert {frame["unwound_by"] for frame in stack["frames"][2:len(CHAIN)]} == methods


@pytest.mark.parametrize("flags, keep", [
    ("-g", "objcopy --only-keep-debug prog prog.debug && objcopy --add-gnu-debuglink=prog.debug"),
    ("-fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -fno-shrink-wrap", "true")])
def test_a_stripped_program_has_the_same_frames(flags, keep):
    build_chain(["gcc"], f"{NO_TABLES} {flags}")
    sh(f"strip prog -o stripped && {keep} stripped")
    launchers = PRELOAD, f"LD_PRELOAD={PREFIX}/lib/libspoor-leaks.so"
    whole, stripped = ([[frame["offset"] for frame in stack["frames"]]
                        for stack in chain_stacks(*launchers, program)]
                       for program in ("./prog", "./stripped"))
    assert stripped == whole
