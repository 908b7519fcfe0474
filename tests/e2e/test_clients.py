"""Real programs that drive a symbolizer over a pipe get what they expect from the stand-ins."""
import re
from pathlib import Path

import pytest

from harness import PREFIX, PROGRAMS, marked_line, run, sh

STAND_INS = PREFIX / "libexec/spoor"


def place(mark):
    return f"busy.c:{marked_line('busy.c', mark)}"


@pytest.mark.parametrize("tool", ["addr2line", "llvm-symbolizer"])
def test_the_links_shadow_the_systems_tools_only_on_request(tool):
    assert "Stackspoor" in sh(f"PATH={STAND_INS}:$PATH {tool} --version")
    assert not (PREFIX / "bin" / tool).exists()


def test_perf_names_inlined_frames():
    sh(f"gcc -O2 -g {PROGRAMS}/busy.c -o busy && perf --buildid-dir ids record -q -N "
       "-e cpu-clock:u -F 200 --call-graph dwarf,2048 -o perf.data ./busy")
    script = sh(f"PATH={STAND_INS}:$PATH strace -f -qq -e trace=execve -o calls "
                "perf --buildid-dir ids script -i perf.data --inline -F ip,sym,srcline")
    assert re.search(rf"mix\n +{place('mix')}.*\n.* main\n +{place('spin')}", script), script[:999]
    assert f'execve("{STAND_INS}/addr2line"' in Path("calls").read_text()


@pytest.mark.parametrize("tool", ["addr2line", "llvm-symbolizer"])
def test_address_sanitizer_names_inlined_frames(tool):
    sh(f"clang-22 -O1 -g -fsanitize=address {PROGRAMS}/busy.c -o busy")
    report = run(f"ASAN_SYMBOLIZER_PATH={STAND_INS / tool} ./busy overflow").stderr
    assert re.search(rf"#0 \w+ in poke \S*{place('poke')}\b.*\n"
                     rf" +#1 \w+ in main \S*{place('overflow')}\b", report), report
    if tool == "llvm-symbolizer":  # This comes from a DATA request.
        assert re.search(rf"global variable 'table' defined in '\S*{place('table')}'", report)
