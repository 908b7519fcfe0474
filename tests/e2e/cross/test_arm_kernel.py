"""Living processes, static programs, breakpoints and cores, under a real Arm kernel."""
import json
import signal
from pathlib import Path

import pytest
from crashing import crashed_frames, died_by, find_chain, marked_chain
from guest import TRIPLET, in_guest
from harness import PROGRAMS, sh
from leaking import build_leaky, by_size

pytestmark = pytest.mark.full

IS_64 = TRIPLET.startswith("aarch64")
CHAIN = ["store", "update", "serve", "main"]
HANDLER = """#include <signal.h>
    #include <stdlib.h>
    static void give_up(int n, siginfo_t* info, void* context) { abort(); }
    int main(int count) {
      sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = give_up, .sa_flags = SA_SIGINFO}, 0);
      return count > 1 ? (*(volatile int*)0x12345670 = 1) : *(volatile int*)0x12345670;
    }"""
AWKWARD = """int counter;
    __attribute__((noinline)) void count(int* place) { __atomic_add_fetch(place, 1, 0); }
    __attribute__((noinline)) void give_up(void) { __builtin_trap(); }
    int main(void) { count(&counter); give_up(); }"""
SCRIPTS = {
    "living": "mkfifo ready; sleep 99 | ./idling >ready & read line <ready; "
              "spoor stack --json $!; kill $!",
    "preloaded": "spoor run ./lto",
    "static": "spoor run ./static",
    "core": "ulimit -c unlimited; ./lto; spoor stack --json core",
    "write": "spoor run ./handler write",
    "read": "spoor run ./handler",
    "leaks": "spoor leaks ./prog",
    "threads": "spoor run --break ring ./served threads",
    "fork": "spoor run --break ring ./served fork",
    "plugin": "spoor run --break late ./served plugin",
    "awkward": "spoor run --break count --break give_up ./awkward",
}


def reports_in(text):
    return [json.loads(line) for line in text.splitlines() if line.startswith("{")]


def argument(frame, name):
    return next(each["value"] for each in frame["arguments"] if each["name"] == name)


def first_arguments(done, name):
    return sorted(int(argument(report["threads"][0]["frames"][0], name))
                  for report in reports_in(done.stderr))


def build_programs():
    signing = "-mbranch-protection=standard" if IS_64 else ""
    cc, cxx = (f"{TRIPLET}-{name} -g -pthread {signing}" for name in ("gcc", "g++"))
    build_leaky(cc)
    sh(f"{cc} -DMAY_BE_DISTURBED {PROGRAMS}/idling.c -o idling && {cc} {PROGRAMS}/lto.c -o lto && "
       f"{cc} -static {PROGRAMS}/lto.c -o static && {cxx} {PROGRAMS}/served.cpp -o served")
    sh(f"{cc} -w -xc - -o handler", HANDLER)
    sh(f"{TRIPLET}-gcc -O2 {'-mno-outline-atomics' if IS_64 else ''} -xc - -o awkward", AWKWARD)
    sh(f"{cc} -shared -fPIC -xc - -o late.so", "int late(int round) {\n return round + 10;\n}")


def check_crash(text):
    report, = reports_in(text)
    assert report["cause"].endswith("through a null pointer in store")
    assert argument(marked_chain(crashed_frames(report), "lto.c", CHAIN)[1], "value") == "2"
    assert report["threads"][0]["end"] == "outermost frame"


def check_living(done):
    report, = reports_in(done.stdout)
    assert [thread["end"] for thread in report["threads"]] == ["outermost frame"] * 42
    *idlers, interrupted = (thread["frames"] for thread in report["threads"][1:])
    for number, frames in enumerate(idlers):
        marked_chain(frames, "idling.c", ["idle"])
        # Not idle's own, which is unknown where the C library's frame had to be guessed.
        assert argument(*find_chain(frames, ["start_idling"]), "number") == hex(number)
    marked_chain(interrupted, "idling.c", ["idle", "interrupted"])


def check_breakpoints(done):
    assert done["threads"].stdout == "1300\n"
    assert first_arguments(done["threads"], "amount") == sorted([*range(1, 26)] * 4)
    assert (done["fork"].stdout, first_arguments(done["fork"], "amount")) == ("2\n2\n", [2, 2])
    assert (done["plugin"].stdout, first_arguments(done["plugin"], "round")) == ("21\n", [0, 1])
    assert died_by(done["awkward"], signal.SIGTRAP)
    assert done["awkward"].stderr.count("one place is left out") == 2


def test_all_that_needs_the_kernel():
    """They are one test, since they share one boot."""
    build_programs()
    done = in_guest(Path.cwd(), SCRIPTS)
    check_living(done["living"])
    check_crash(done["core"].stdout)
    for name in ("preloaded", "static"):
        assert died_by(done[name], signal.SIGSEGV)
        check_crash(done[name].stderr)
    for access in ("read", "write"):
        fault = reports_in(done[access].stderr)[0]["original_fault"]
        # A 64-bit kernel does not tell a 32-bit program which it was.
        assert (fault["address"], fault.get("access")) == ("0x12345670", access if IS_64 else None)
    assert done["leaks"].returncode == 23
    assert list(by_size(*reports_in(done["leaks"].stderr))) == [1004, 1003, 1002, 1001, 303]
    if IS_64:
        check_breakpoints(done)
    else:
        assert "x86-64 and AArch64 only" in done["threads"].stderr
