"""Go's programs, stripped of everything but the tables that the runtime itself needs."""
import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from conda import conda_package
from cores import kernel_core, qemu_core
from crashing import built, crashed_frames, find_chain, names, report_from, reports_from
from harness import PROGRAMS, marked_line, run, sh
from processes import living, stacks_of, thread_with
from symbolizing import patch, section_span

FULL = pytest.mark.full
PLAIN, MIXED = "go/plain/main.go", "go/mixed/main.go"
CALLERS = ["main.act", "main.inner", "main.outer", "main.main", "runtime.main", "runtime.goexit"]
# How each way of dying gets from the runtime's last words back to the program.
DEATHS = {"fault": ["runtime.gopanic", "runtime.sigpanic"],
          "fatal": ["runtime.systemstack", "runtime.fatalthrow"],
          "overflow": ["runtime.newstack", "runtime.morestack", "main.grow"]}


class Go:
    def __init__(self, factory, version):
        self.factory, self.version = factory, version
        self.command = "go"
        if version != "debian":
            wanted = "go" if version == "newest" else f"go={version}"
            root = conda_package(f"go-{version}", wanted, "--no-deps") / "go"
            self.command = f"GOROOT={root} {root}/bin/go"

    def build(self, source, name, link="-s -w", flags="", settings=""):
        cache = built(self.factory, "go-cache", "true")
        return built(self.factory, f"go-{self.version}-{name}",
                     f"out=$PWD && cd {(PROGRAMS / source).parent} && GOCACHE={cache} GOFLAGS= "
                     f"GO111MODULE=off CC=gcc CGO_ENABLED=1 {settings} {self.command} build "
                     f"{flags} -ldflags='{link}' -o $out/prog && cd $out") / "prog"


@pytest.fixture(scope="session", params=[
    "debian", *(pytest.param(version, marks=FULL) for version in ("1.18", "1.20", "newest"))])
def go(request, tmp_path_factory):
    return Go(tmp_path_factory, request.param)


@pytest.fixture(scope="session")
def plain(go):
    return go.build(PLAIN, "plain")


def check_callers(thread, how):
    frames = thread["frames"][-len(CALLERS):]
    assert (names(frames), thread["end"]) == (CALLERS, "outermost frame")
    assert [(frame["file"], frame["line"]) for frame in frames[:4]] == [
        (str(PROGRAMS / PLAIN), marked_line(PLAIN, mark)) for mark in (how, *CALLERS[1:4])]
    assert [frame["inlined"] for frame in frames[:4]] == [False, True, True, False]
    assert {frame["language"] for frame in frames} == {"go"}


def check_waiting(program):
    with living(f"{program} wait") as process:
        thread = thread_with(stacks_of(process.pid), "main.act")
    check_callers(thread, "wait")
    return thread["frames"]


def test_a_living_process(plain):
    frames = check_waiting(plain)
    assert {frame["named_by"] for frame in frames} == {"go table"}
    assert frames[-1]["unwound_by"] == "go table"


@pytest.mark.parametrize("name, link, flags", [
    ("external", "-s -w -linkmode=external", ""), ("dwarf", "", ""), ("symbols", "-w", ""),
    pytest.param("pie", "-s -w", "-buildmode=pie", marks=FULL),
    pytest.param("pie-bfd", "-s -w -linkmode=external", "-buildmode=pie", marks=FULL),
    pytest.param("pie-lld", "-s -w -linkmode=external -extld=clang-22 -extldflags=-fuse-ld=lld",
                 "-buildmode=pie", marks=FULL)])
def test_ways_to_link(go, name, link, flags):
    check_waiting(go.build(PLAIN, name, link, flags))


def test_a_file_with_no_section_headers(plain):
    sh(f"llvm-objcopy-22 --strip-sections {plain} bare")
    check_waiting("./bare")


@pytest.mark.parametrize("how", DEATHS)
def test_cores(plain, how):
    thread = thread_with(stacks_of(kernel_core(f"GOTRACEBACK=crash {plain} {how}")), "main.act")
    find_chain(thread["frames"], DEATHS[how])
    check_callers(thread, how)


@FULL
@pytest.mark.parametrize("how", DEATHS)
def test_cores_of_aarch64(go, how, monkeypatch):
    program = go.build(PLAIN, "aarch64", settings="GOARCH=arm64 CGO_ENABLED=0")
    monkeypatch.setenv("GOTRACEBACK", "crash")
    core = qemu_core("aarch64-linux-gnu", f"{program} {how}", limit=400_000)
    thread = thread_with(stacks_of(f"--exe {program} {core}"), "main.act")
    find_chain(thread["frames"], DEATHS[how])
    check_callers(thread, how)


def test_a_running_goroutine_is_followed_or_the_stack_says_why(plain):
    """The clock is read on the system stack, so the thread is often caught between two."""
    with subprocess.Popen([plain, "clock"], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            threads = [thread for _ in range(15) for thread in stacks_of(process.pid)["threads"]]
        finally:
            process.kill()
    assert {thread["end"] for thread in threads} <= {
        "outermost frame", "a switch of stacks that cannot be followed"}
    busy = [thread for thread in threads if "main.act" in names(thread["frames"])]
    assert len(busy) >= 5
    for thread in busy:
        assert names(thread["frames"])[-len(CALLERS):] == CALLERS


def check_mixed(frames):
    own = [frame for frame in frames if re.fullmatch(
        r"descend|main\.(callBack|main)|runtime\.goexit", frame.get("function", ""))]
    assert names(own) == ["descend", "main.callBack"] * 2 + [
        "descend", "main.main", "runtime.goexit"]
    assert [frame["line"] for frame in own[1:6:2]] == [
        marked_line(MIXED, mark) for mark in ("main.callBack", "main.callBack", "main.main")]


@pytest.mark.parametrize("optimization", ["-O2", pytest.param("-O0", marks=FULL)])
def test_calls_between_go_and_c(go, optimization):
    settings = "" if optimization == "-O2" else f"CGO_CFLAGS={optimization}"
    program = go.build(MIXED, f"mixed{optimization}", "-w", settings=settings)
    with living(program) as process:
        check_mixed(thread_with(stacks_of(process.pid), "descend")["frames"])
    check_mixed(crashed_frames(report_from(f"GOTRACEBACK=crash spoor run {program} crash")[1]))


@FULL
def test_calls_between_go_and_c_on_aarch64(go, monkeypatch):
    program = go.build(MIXED, "mixed-aarch64", "-w",
                       settings="GOARCH=arm64 CC=aarch64-linux-gnu-gcc")
    monkeypatch.setenv("GOTRACEBACK", "crash")
    core = qemu_core("aarch64-linux-gnu", f"{program} crash", limit=400_000)
    report = stacks_of(f"--sysroot /usr/aarch64-linux-gnu --exe {program} {core}")
    check_mixed(thread_with(report, "descend")["frames"])


def test_a_crash_report(plain):
    report = report_from(f"GOTRACEBACK=crash spoor run {plain} fault")[1]
    check_callers(thread_with(report, "main.act"), "fault")


def test_a_breakpoint(plain):
    done, (report,) = reports_from(f"spoor run --break main.act --hits 1 {plain} nothing")
    assert (done.returncode, names(report["threads"][0]["frames"])) == (0, CALLERS)


def answers(binary, addresses):
    text = sh(f"spoor resolve --json -e {binary}", "".join(f"{each:#x}\n" for each in addresses))
    return [json.loads(line)["frames"] for line in text.splitlines()]


def test_the_table_agrees_with_dwarf_and_with_its_index(go):
    program = go.build(PLAIN, "dwarf", "")
    sh(f"strip {program} -o stripped")
    rows = re.findall(r"^(\w+) (\w+) T (?:main|os|sync)\.", sh(f"nm -S {program}"), re.M)
    addresses = [int(start, 16) + offset for start, size in rows
                 for offset in range(0, int(size, 16), 5)]
    found = answers("stripped", addresses)

    def brief(frames):
        return [(re.sub(r"\[.*\]", "", frame["function"]), os.path.basename(frame.get("file", "")),
                 frame.get("line")) for frame in frames]
    # DWARF lacks rows for the calls to grow the stack, and leaves out some inlined wrappers.
    same = sum(brief(a) == brief(b) for a, b in zip(found, answers(program, addresses)))
    assert same > 0.97 * len(addresses) > 1000 and max(map(len, found)) >= 3
    sh("spoor index stripped")
    assert answers("stripped", addresses) == found


@pytest.mark.sanitized
@pytest.mark.parametrize("offset, message", [
    (0, "has no table of Go's functions"), (8, "table of Go's functions is damaged")])
def test_a_damaged_table_costs_only_names(plain, offset, message):
    Path("prog").write_bytes(plain.read_bytes())
    patch("prog", section_span("prog", ".gopclntab")[0] + offset, "<I", 0x7fffffff)
    done = run("spoor resolve -e prog 0x402000")
    assert done.returncode == 0 and "??" in done.stdout
    assert "prog: " in done.stderr and message in done.stderr
