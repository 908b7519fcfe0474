"""Runtimes that register their methods, sources and interpreters."""
import json
import re
from pathlib import Path
from signal import SIGSEGV

import pytest
from cores import kernel_core
from crashing import LINK, PRELOAD, ROOT, built, crashed_frames, died_by, names, report_from
from harness import PROGRAMS, run, sh
from processes import live_report, stacks_of

COMPILED = ["Till.ring", "Glue.enter", "Shop.open"]
INTERPRETED = ["inner", "outer"]
CODECS = "-lz -lzstd -llzma -liberty -lstdc++ -lm"


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    """`stripped` has the library linked in, and neither symbols nor debug information."""
    compile = f"gcc -O1 {PROGRAMS}/toy_runtime.c {LINK}"
    return built(tmp_path_factory, "toy",
                 f"{compile} -g -lspoor -o debug && {compile} -lspoor -o symbols && "
                 f"{compile} -s -Wl,--gc-sections -l:libspoor.a {CODECS} -o stripped")


def traced(command):
    return json.loads(sh(command))["threads"][0]["frames"]


def from_tables(frames):
    return names([frame for frame in frames if frame.get("named_by") == "method table"])


def frame_of(frames, function):
    return frames[names(frames).index(function)]


def check_compiled(frames):
    ring = frame_of(frames, "Till.ring")
    assert (ring["file"], ring["line"], ring["language"]) == ("till.toy", 11, "toy")
    assert [frame["function"] for frame in frames if frame.get("runtime_entry")] == ["Glue.enter"]
    assert any("libc_start" in name for name in names(frames))


@pytest.mark.parametrize("way", ["trace", "crash", "preloaded"])
def test_a_stripped_program_shows_all_its_frames_from_inside(toy, way):
    if way == "trace":
        frames = traced(f"{toy}/stripped trace")
    else:
        command = f"{toy}/stripped crash" if way == "crash" else f"{PRELOAD} {toy}/stripped fault"
        frames = crashed_frames(report_from(command)[1])
    assert names(frames)[:8] == ["??", *INTERPRETED, "??", *COMPILED, "??"]
    assert [frame["line"] for frame in frames[1:3]] == [21, 20]
    check_compiled(frames)


@pytest.mark.parametrize("way", ["core", "live"])
def test_tables_are_read_from_outside(toy, way):
    report = (stacks_of(kernel_core(f"{toy}/stripped fault")) if way == "core"
              else live_report(f"{toy}/stripped wait"))
    thread, = report["threads"]
    assert (from_tables(thread["frames"]), thread["end"]) == (COMPILED, "outermost frame")
    assert frame_of(thread["frames"], "Shop.open")["unwound_by"] == "method table"
    check_compiled(thread["frames"])
    assert "registered an interpreter" in report["warnings"][0]


def test_text_folds_entry_frames_and_marks_languages(toy):
    text = run(f"spoor run -- {toy}/debug fault").stderr
    assert re.search(r"inner +script.toy:21  \[toy\]\n.*outer.*\n.*interpret", text), text
    assert "1 frame of the runtime's entry code" in text and "Glue" not in text


def test_skipping_and_a_short_buffer(toy):
    assert names(traced(f"{toy}/debug trace skipping"))[0] == "Till.ring"
    assert names(traced(f"{toy}/debug trace short")) == ["finish", "inner"]


@pytest.mark.parametrize("program, quirk, name, source", [
    ("debug", "", "open_shop", "dwarf"),
    ("symbols", "", "Shop.open", "method table"),
    ("symbols", "symbols-first", "open_shop", "symbol table"),
    ("debug", "symbols-first", "open_shop", "symbol table"),
    ("debug", "own-first", "Shop.open", "method table")])
def test_the_order_of_sources(toy, program, quirk, name, source):
    frame = frame_of(traced(f"{toy}/{program} trace {quirk}"), name)
    assert (frame["named_by"], "line" in frame) == (source, program == "debug")


def test_a_source_may_give_inlined_calls(toy):
    frames = [frame for frame in traced(f"{toy}/debug trace own-first")
              if frame["named_by"] == "own"]
    assert [(frame["function"], frame["line"], frame["inlined"]) for frame in frames] == [
        ("add_tax", 30, True), ("ring_up", 31, False)]


def test_unregistered_methods_name_nothing(toy):
    frames = traced(f"{toy}/symbols trace undone")
    assert from_tables(frames) == [] and "interpret" in names(frames)


@pytest.mark.parametrize("quirk, lost, warning", [
    ("wild-name", ["Till.ring"], "a string cannot be read"),
    ("overwritten", ["inner"], "has changed since it was registered"),
    ("faulting-walk", INTERPRETED, "it faulted"),
    ("hanging-walk", INTERPRETED, "passed its deadline")])
def test_damage_costs_only_what_it_touches(toy, quirk, lost, warning):
    done, report = report_from(f"{toy}/symbols crash {quirk}")
    assert died_by(done, SIGSEGV) and warning in " ".join(report["warnings"])
    assert from_tables(crashed_frames(report)) == [
        name for name in INTERPRETED + COMPILED if name not in lost]
    assert "main" in names(crashed_frames(report))


def test_a_list_of_frames_that_never_ends(toy):
    assert names(traced(f"{toy}/debug trace endless")) == ["finish"] + ["inner"] * 63
    _, report = report_from(f"{toy}/debug crash endless")
    assert "has no end" in report["warnings"][0] and "main" in names(crashed_frames(report))


def test_names_survive_resolving_later(toy):
    _, report = report_from(f"{toy}/stripped crash")
    again = json.loads(sh("spoor resolve --json report.json"))
    assert from_tables(crashed_frames(again)) == INTERPRETED + COMPILED
    assert crashed_frames(again)[1:3] == crashed_frames(report)[1:3]


@pytest.fixture(scope="session")
def lua_trace(tmp_path_factory):
    return built(tmp_path_factory, "lua",
                 f"gcc -g -O2 {ROOT}/examples/lua_trace.c {PROGRAMS}/lua_on_main.c {LINK} -lspoor "
                 "-l:liblua5.4.a -lm -Wl,--wrap=luaV_execute,--wrap=__longjmp_chk "
                 "-Wl,--wrap=luaL_openlibs -o prog") / "prog"


def lua_stack(command):
    """Lua's frames with their lines, and a few of C's."""
    done = run(command)
    assert done.returncode == 0, done.stderr
    landmarks = {"audit", "sort", "luaB_pcall", "luaB_auxwrap", "main"}
    frames = re.findall(r"^ *\d+  (.+?)(?:\+0x\w+)?  +\S+?(?::(\d+)  \[lua\])?$", done.stderr, re.M)
    return [f"{name}:{line}" if line else name for name, line in frames
            if line or name in landmarks]


def test_c_lua_and_c_again(lua_trace):
    assert lua_stack(lua_trace) == [
        "audit", "cheaper:2", "(anonymous):6", "sort", "arrange:6", "main chunk:8", "main"]


def test_lua_after_errors_and_yields(lua_trace):
    Path("a.lua").write_text(
        "local function deep() error('planned') end\n"
        "local function step() coroutine.yield() pcall(deep) audit() end\n"
        "local resume = coroutine.wrap(function() step() end)\n"
        "resume()\n"
        "pcall(function() resume() end)\n")
    assert lua_stack(f"{lua_trace} a.lua") == [
        "audit", "step:2", "(anonymous):3", "luaB_auxwrap", "(anonymous):5", "luaB_pcall",
        "main chunk:5", "main"]


def test_a_coroutine_that_calls_back_into_the_main_state(lua_trace):
    Path("a.lua").write_text(
        "local function back() audit() end\n"
        "local resume = coroutine.wrap(function() on_main(back) end)\n"
        "resume()\n")
    assert lua_stack(f"{lua_trace} a.lua") == [
        "audit", "(anonymous):1", "(anonymous):2", "luaB_auxwrap", "main chunk:3", "main"]
