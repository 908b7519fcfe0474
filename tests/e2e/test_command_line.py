"""What the commands share: options, usage errors, inputs and outputs."""
import json
from pathlib import Path

import pytest
from crashing import built, crashed_frames, names
from harness import PROGRAMS, run, sh

TAKE_FOLDERS = ["run {} true", "leaks {} true", "stack {} 0", "resolve {}", "resolve {} -e prog",
                "group {}", "doctor {} prog", "index {} prog"]


@pytest.fixture(autouse=True)
def programs(isolated, tmp_path_factory):
    """`prog` is stripped and crashes. Its debug information is in `symbols`."""
    folder = built(tmp_path_factory, "command-line",
                   f"mkdir symbols && gcc -O2 -g {PROGRAMS}/lto.c -o symbols/whole"
                   " && strip symbols/whole -o prog")
    sh(f"cp -r {folder}/{{prog,symbols}} .")


def complaint_of(words, status):
    done = run(f"spoor {words}")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (status, "", 1), words
    return done.stderr


def test_usage_errors_name_the_mistake():
    for words, mistake in {
        "stack -p 4711": "-p is not an option", "run --typo": "--typo is not an option",
        "addr2line --typo": "--typo is not an option", "stack": "TARGET is required",
        "stack prog core": "the core's program with --exe", "cache clear": "with --clear",
        "resolve -e": "--exe needs a value", "run -o -- ./prog": "--output needs a value",
        "group -o --json": "--output needs a value", "resolve -e a -e b": "only once",
        "run -b main --hits -1 ./prog": "--hits takes a number from 1 up, not `-1`",
        "group --depth 257": "from 1 to 256", "run --hits 1 ./prog": "needs --break",
        "--json stack 1": "options follow the command", "./prog": "such as `run`",
    }.items():
        complaint = complaint_of(words, 2)
        assert mistake in complaint and complaint.endswith(" --help`\n"), words


def test_failures_say_what_was_probably_meant():
    for words, advice in {"run prog": "is not on PATH; the one in this folder is ./prog",
                          "resolve -e prog symbols/whole": "--debug-dir in place of -e",
                          "stack --exe symbols core": "symbols: is a directory"}.items():
        assert advice in complaint_of(words, 1)
    assert "subtract where it was loaded" in sh("spoor resolve -e prog 0x55d0c0de1137")


def test_a_folder_must_be_one():
    for command in TAKE_FOLDERS:
        assert "--debug-dir absent: " in complaint_of(command.format("--debug-dir absent"), 1)
        assert "is not a directory" in complaint_of(command.format("--debug-dir prog"), 1)
    for command in TAKE_FOLDERS[2:]:
        assert "--sysroot absent: " in complaint_of(command.format("--sysroot absent"), 1)


def test_no_input_is_overwritten():
    before = Path("prog").read_bytes()
    for words in ("resolve -e prog -o ./prog 1", "resolve -e symbols/whole -o prog <prog",
                  "stack prog -o prog", "stack -e prog -o prog core", "doctor prog -o prog",
                  "index -o prog symbols/whole prog", "run -o prog ./prog",
                  "resolve --output= prog /dev/null"):
        complaint_of(words, 2)
        assert Path("prog").read_bytes() == before, words


def test_a_dash_is_standard_input_or_output():
    assert " main at " in sh("spoor resolve -e symbols/whole -o - -", "main\n")
    assert json.loads(sh("spoor cache --json -o -"))["indexes"] == []
    for options, kinds in (("", ["crash"]), ("--break serve", ["breakpoint", "crash"])):
        sh(f"spoor run --json -o - --debug-dir symbols {options}"
           " sh -c 'echo first; ./prog; echo last' >out")
        first, *reports, last = Path("out").read_text().splitlines()
        assert (first, [json.loads(each)["kind"] for each in reports], last) == (
            "first", kinds, "last")
    assert not Path("-").exists()


def test_every_command_reads_the_variable_of_debug_folders(monkeypatch):
    run("spoor run --json -o crash.json ./prog")
    monkeypatch.setenv("SPOOR_DEBUG_DIRS", "symbols")
    assert names(crashed_frames(json.loads(sh("spoor resolve --json crash.json"))))[0] == "store"
    assert sh("spoor addr2line -fe prog serve").startswith("serve\n")
    hits = run("spoor run --break serve ./prog").stderr
    assert hits.startswith("Breakpoint: serve") and "\n\nCrash: " in hits


def test_a_full_disk_is_a_failure():
    for words in ("--help", "--version", "run --help", "addr2line --help", "cache", "doctor prog"):
        assert "No space left" in complaint_of(f"{words} >/dev/full", 1)


def test_the_doctor_is_coloured_as_reports_are():
    for setting, has_colour in (("TERM=xterm", True), ("TERM=dumb", False), ("NO_COLOR=1", False)):
        screen = sh(f"{setting} script -qec 'stty cols 60; spoor doctor prog' /dev/null")
        assert ("\x1b[" in screen) == has_colour
        assert max(len(line) for line in screen.splitlines() if "/" not in line) < 60
