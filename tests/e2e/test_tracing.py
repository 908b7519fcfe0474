"""Breakpoints, static programs, living processes, and arguments in crash reports."""
import contextlib
import json
import signal
import subprocess
import time

import pytest
from crashing import (PRELOAD, built, crashed_frames, died_by, find_chain, marked_chain, names,
                      report_from, reports_from)
from harness import PROGRAMS, marked_line, run, sh

CHAIN = ["store", "update", "serve", "main"]


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    return built(tmp_path_factory, "served",
                 f"g++ -g -pthread {PROGRAMS}/served.cpp -o prog") / "prog"


@pytest.fixture(scope="session")
def idling(tmp_path_factory):
    return built(tmp_path_factory, "idling",
                 f"gcc -g -pthread {PROGRAMS}/idling.c -o prog") / "prog"


def argument(frame, name):
    return {each["name"]: each["value"] for each in frame.get("arguments", [])}.get(name)


def amounts(reports, name="amount"):
    return sorted(int(argument(report["threads"][0]["frames"][0], name)) for report in reports)


@pytest.mark.parametrize("place", [
    "Till::ring", "shop::Till::ring", "shop.Till.ring", "ring",
    f"programs/served.cpp:{marked_line('served.cpp', 'ring')}"])
def test_ways_to_name_a_place(served, place):
    done, reports = reports_from(f"spoor run --break {place} {served} fork")
    assert (done.stdout, done.stderr, amounts(reports)) == ("2\n2\n", "", [2, 2])
    assert len({report["process"]["id"] for report in reports}) == 2


def test_no_hit_of_any_thread_is_missed(served):
    done, reports = reports_from(f"spoor run --break ring {served} threads", timeout=120)
    assert (done.stdout, amounts(reports)) == ("1300\n", sorted([*range(1, 26)] * 4))


def test_signals_do_not_double_a_hit(served):
    done, reports = reports_from(f"spoor run --break ring {served} signals", timeout=120)
    assert (done.stdout, amounts(reports)) == ("325\n", [*range(1, 26)])


def test_hits_are_bounded(served):
    done, reports = reports_from(f"spoor run --break ring --hits 3 {served} threads")
    assert (done.stdout, len(reports)) == ("1300\n", 3)


def test_a_library_that_is_loaded_later_and_again(served):
    sh("gcc -g -shared -fPIC -xc - -o late.so", "int late(int round) {\n return round + 10;\n}")
    done, reports = reports_from(f"spoor run --break late sh -c '{served} plugin; exit 4'")
    assert (done.stdout, done.returncode, amounts(reports, "round")) == ("21\n", 4, [0, 1])


def test_an_inlined_function_and_then_the_crash():
    sh(f"gcc -O2 -flto -g {PROGRAMS}/lto.c -o prog")
    done, (hit, crash) = reports_from("spoor run --break store ./prog")
    assert (hit["kind"], crash["kind"]) == ("breakpoint", "crash") and died_by(done, signal.SIGSEGV)
    assert names(hit["threads"][0]["frames"])[:4] == CHAIN


def test_an_unknown_name_gets_the_nearest(served):
    done = run(f"spoor run --break Till::rinng {served}")
    assert done.stdout == "0\n" and "shop::Till::ring" in done.stderr


def test_a_static_program():
    sh(f"gcc -g -static {PROGRAMS}/lto.c -o prog")
    done, report = report_from("spoor run ./prog")
    assert died_by(done, signal.SIGSEGV)
    assert argument(marked_chain(crashed_frames(report), "lto.c", CHAIN)[1], "value") == "2"


def test_a_static_programs_failed_assertion():
    sh("gcc -g -static -xc - -o prog",
       "#include <assert.h>\nint main(int n, char** v) { assert(n > 1); }")
    assert report_from("spoor run ./prog")[1]["cause"] == "failed assertion `n > 1` in main"


@pytest.mark.parametrize("launcher, value", [
    ("spoor run", "2"), (f"SPOOR_ARGUMENTS=1 {PRELOAD}", "2"), (PRELOAD, None),
    ("SPOOR_ARGUMENTS=0 spoor run", None)])
def test_arguments_are_shown_only_when_asked(launcher, value):
    sh(f"gcc -g {PROGRAMS}/lto.c -o prog")
    update, = find_chain(crashed_frames(report_from(f"{launcher} ./prog")[1]), ["update"])
    assert argument(update, "value") == value


@pytest.mark.parametrize("linking", ["", "-static"])
def test_the_original_fault_leads(linking):
    sh(f"gcc -g {linking} -xc - -o prog", """#include <signal.h>
       #include <stdlib.h>
       static void give_up(int n, siginfo_t* info, void* context) { abort(); }
       static void parse(void) { *(volatile int*)0x12345670 = 1; }
       int main(void) {
         struct sigaction action = {.sa_sigaction = give_up, .sa_flags = SA_SIGINFO};
         sigaction(SIGSEGV, &action, 0);
         parse();
       }""")
    done, report = report_from("spoor run ./prog")
    assert died_by(done, signal.SIGABRT) and report["original_fault"]["name"] == "SIGSEGV"
    assert "unmapped memory (0x12345670) in parse" in report["cause"]


@contextlib.contextmanager
def living(command):
    with subprocess.Popen(["bash", "-c", f"exec {command}"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"ready\n"
            yield process
            process.stdin.close()
            assert process.wait(30) == 0
        finally:
            process.kill()


def test_a_living_process(idling):
    with living(idling) as process:
        threads = json.loads(sh(f"spoor stack --json {process.pid}"))["threads"]
    assert len(threads) == 42 and all(thread["end"] == "outermost frame" for thread in threads)
    idle = [marked_chain(thread["frames"], "idling.c", ["idle"])[0] for thread in threads[1:]]
    numbers = sorted(int(argument(frame, "number")) for frame in idle)
    assert numbers == [*range(40), 100 + signal.SIGUSR1]
    assert sum("interrupted" in names(thread["frames"]) for thread in threads) == 1


def test_a_process_in_another_mount_namespace(idling):
    inside = f"mount -t tmpfs none /mnt && cp {idling} /mnt/only-here && exec /mnt/only-here"
    with living(f"unshare -rm sh -c '{inside}'") as process:
        assert "idling.c" in sh(f"spoor stack {process.pid}")


def test_the_process_runs_on_if_spoor_is_killed():
    with living("sh -c 'echo ready; read line; exit 0'") as process:
        for delay in range(20):
            with subprocess.Popen(["spoor", "stack", str(process.pid)],
                                  stdout=subprocess.DEVNULL) as spoor:
                time.sleep(delay / 2000)
                spoor.kill()


def test_refusals_are_explained(idling):
    assert "no such process" in run("spoor stack 99999999").stderr
    with living(f"strace -D -o /dev/null {idling}") as process:
        done = run(f"spoor stack {process.pid}")
    assert done.returncode == 1 and "tracing it already" in done.stderr
