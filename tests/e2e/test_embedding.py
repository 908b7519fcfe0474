"""The handler that a program installs itself, beside its own handlers and its runtime's."""
import json
import os
import shutil
from pathlib import Path
from signal import SIGABRT, SIGSEGV

import pytest
from crashing import (LINK, PRELOAD, built, crashed_frames, died_by, find_chain, marked_chain,
                      report_from, reports_from)
from harness import PREFIX, PROGRAMS, run, sh


@pytest.fixture(scope="session")
def embedded(tmp_path_factory):
    return built(tmp_path_factory, "embedded",
                 f"g++ -O1 -g -pthread {PROGRAMS}/embedded.cpp {LINK} -lspoor -o prog") / "prog"


@pytest.mark.parametrize("name", ["thread_overflow", "older_thread_overflow"])
def test_overflow_on_a_thread(embedded, name):
    done, report = report_from(f"{embedded} {name}")
    assert died_by(done, SIGSEGV) and report["cause"] == "stack overflow in descend"


def test_options_come_before_the_environment(embedded):
    run(f"SPOOR_FORMAT=text SPOOR_OUTPUT=other {embedded} options")
    assert json.loads(Path("chosen.json").read_text())["kind"] == "crash"
    assert not Path("other").exists()


def test_past_the_deadline_the_raw_report_is_written_and_can_be_finished(embedded):
    done, report = report_from(f"{embedded} deadline")
    assert died_by(done, SIGSEGV)
    assert report["warnings"] == ["naming the frames failed: it passed its deadline"]
    assert "function" not in crashed_frames(report)[0]
    finished = json.loads(sh("spoor resolve --json report.json"))
    marked_chain(crashed_frames(finished), "embedded.cpp", ["write_null"])


def test_in_a_sandbox_that_kills_on_ptrace_and_clone(embedded):
    done, report = report_from(f"{embedded} sandbox")
    assert died_by(done, SIGSEGV)
    find_chain(report["threads"][1]["frames"], ["waiting_thread"])


@pytest.mark.parametrize("name, status", [
    ("earlier_exits", 42), ("earlier_reraises", -SIGSEGV), ("earlier_aborts", -SIGABRT),
    ("earlier_reraises_and_restarts", -SIGSEGV), ("earlier_returns", -SIGSEGV),
    ("earlier_is_one_shot", -SIGSEGV)])
def test_an_earlier_handler_still_runs(embedded, name, status):
    done, report = report_from(f"exec {embedded} {name}")
    assert (done.stdout, done.returncode) == ("earlier\n", status)
    assert report["cause"] == "write through a null pointer in write_null"


@pytest.mark.parametrize("name", ["write_barrier", "null_checks"])
def test_faults_that_a_runtime_handles_are_not_reported(embedded, name):
    done, reports = reports_from(f"{embedded} {name}")
    assert (done.stdout, done.returncode, reports) == ("survived\n", 0, [])


def test_a_fault_that_the_runtime_cannot_handle_is(embedded):
    done, report = report_from(f"{embedded} write_barrier_then_crash")
    assert done.stdout == "survived\n" and died_by(done, SIGSEGV)
    assert report["cause"] == "write through a null pointer in write_null"


def test_preloaded_and_installed_too_gives_one_report(embedded):
    done, _ = report_from(f"{PRELOAD} {embedded} null_write")
    assert died_by(done, SIGSEGV)


def test_linking_the_preloadable_library_is_enough():
    sh(f"gcc -O2 -g {PROGRAMS}/lto.c -Wl,--as-needed {LINK} -lspoor-crash -o prog")
    marked_chain(crashed_frames(report_from("./prog")[1]), "lto.c", ["store", "update", "main"])


def test_a_privileged_program_ignores_the_variables(embedded):
    groups = [65534] if os.geteuid() == 0 else [g for g in os.getgroups() if g != os.getegid()]
    assert groups, "making a set-gid program takes root, or membership of a second group"
    shutil.copy(embedded, "prog")
    os.chown("prog", -1, groups[0])
    os.chmod("prog", 0o2755)
    done, reports = reports_from("./prog null_write")
    assert reports == [] and done.stderr.startswith("Crash: write through a null pointer")
    assert "*null_int" not in done.stderr, "it showed a source file"


def test_pythons_fault_handler_and_ours_both_speak():
    done, report = report_from(
        f"{PRELOAD} /usr/bin/python3 -X faulthandler -c 'import ctypes; ctypes.string_at(0)'")
    assert died_by(done, SIGSEGV) and "Fatal Python error" in done.stderr
    find_chain(crashed_frames(report), ["string_at", "Py_RunMain"])


GO = """package main
// #include <dlfcn.h>
// static int install(const char* path) {
//   void* library = dlopen(path, RTLD_NOW);
//   return library ? ((int (*)(void*))dlsym(library, "spoor_install_crash_handler"))(0) : 1;
// }
import "C"
import ("fmt"; "os")
var p *int
func probe() { defer func() { recover() }(); *p = 1 }
func main() {
  if len(os.Args) > 1 && C.install(C.CString(os.Args[1])) != 0 { os.Exit(2) }
  for i := 0; i < 100; i++ { probe() }
  fmt.Println("survived")
}
"""


@pytest.mark.full
def test_go_is_not_disturbed():
    Path("main.go").write_text(GO)
    sh("GOCACHE=$PWD/go-cache go build -o prog main.go", timeout=600)
    for command in (f"{PRELOAD} ./prog", f"./prog {PREFIX}/lib/libspoor.so"):
        done, reports = reports_from(command)
        assert (done.stdout, done.returncode, reports) == ("survived\n", 0, [])


JAVA = """public class App {
  static int length(String text) { return text.length(); }
  public static void main(String[] words) throws Exception {
    if (words[0].equals("crash")) {
      var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
      field.setAccessible(true);
      ((sun.misc.Unsafe) field.get(null)).putAddress(0, 0);
    }
    if (words[0].startsWith("/")) System.load(words[0]);
    for (int i = 0; i < 200000; i++) {
      try { length(i % 1000 == 0 ? null : "text"); } catch (NullPointerException e) {}
    }
    System.out.println("survived");
  }
}
"""


@pytest.mark.full
def test_the_jvm_is_not_disturbed():
    Path("App.java").write_text(JAVA)
    sh("javac App.java")
    for command in (f"{PRELOAD} java App -", f"java App {PREFIX}/lib/libspoor-crash.so"):
        done, reports = reports_from(command)
        assert (done.stdout, done.returncode, reports) == ("survived\n", 0, [])
    done, report = report_from(f"{PRELOAD} java App crash", timeout=120)
    assert died_by(done, SIGABRT) and list(Path().glob("hs_err_pid*.log"))
    find_chain(crashed_frames(report), ["VMError::report_and_die", "Unsafe_PutLong"])
