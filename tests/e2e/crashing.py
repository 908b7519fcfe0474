"""Building programs that crash, and reading their reports."""
import fcntl
import json
import re
from pathlib import Path

from harness import PREFIX, PROGRAMS, marked_line, run, sh

ROOT = PROGRAMS.parents[2]
PRELOAD = f"LD_PRELOAD={PREFIX}/lib/libspoor-crash.so"
LINK = f"-I{ROOT}/include -L{PREFIX}/lib -Wl,-rpath,{PREFIX}/lib"


def built(tmp_path_factory, name, recipe):
    """The folder in which `recipe` has run, once for all of pytest's workers."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if base.name.startswith("popen-") else base) / f"built-{name}"
    folder.mkdir(exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "done").exists():
            sh(f"cd {folder} && {recipe} && touch done", timeout=900)
    return folder


def reports_from(command, timeout=30):
    """Run a command with JSON reports sent to a file. Return the process and all its reports."""
    path = Path("report.json").resolve()
    path.unlink(missing_ok=True)
    done = run(f"export SPOOR_FORMAT=json SPOOR_OUTPUT={path}; {command}", timeout=timeout)
    lines = path.read_text().splitlines() if path.exists() else []
    return done, [json.loads(line) for line in lines]


def report_from(command, timeout=30):
    done, reports = reports_from(command, timeout)
    assert len(reports) == 1, f"{len(reports)} reports, status {done.returncode}:\n{done.stderr}"
    return done, reports[0]


def died_by(done, number):
    return done.returncode in (-number, 128 + number)


def crashed_frames(report):
    thread, = (thread for thread in report["threads"] if thread["crashed"])
    return thread["frames"]


def names(frames):
    return [frame.get("function", "??") for frame in frames]


def find_chain(frames, chain):
    """The frames that `chain` names, in order. Others may stand between them."""
    rest = iter(frames)
    found = [next((frame for frame in rest
                   if re.search(rf"\b{re.escape(wanted)}\b", frame.get("function", ""))), None)
             for wanted in chain]
    assert all(found), f"wanted {chain} among {names(frames)[:30]}"
    return found


def marked_chain(frames, source, chain):
    """As find_chain, and each frame is at the line of `source` that is marked with its name."""
    found = find_chain(frames, chain)
    assert [(Path(frame.get("file", "")).name, frame.get("line")) for frame in found] == [
        (Path(source).name, marked_line(source, name)) for name in chain]
    return found
