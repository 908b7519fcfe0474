"""Reports of programs that say they are ready, and then wait to be looked at."""
import contextlib
import json
import subprocess
import time
from pathlib import Path

from crashing import names
from harness import sh


@contextlib.contextmanager
def waiting(command):
    with subprocess.Popen(["bash", "-c", f"exec {command}"], stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline()
            time.sleep(0.3)
            yield process.pid
        finally:
            process.kill()
            Path(f"/tmp/perf-{process.pid}.map").unlink(missing_ok=True)


@contextlib.contextmanager
def living(command):
    """A program that prints `ready`, and ends well when its input does."""
    with subprocess.Popen(["bash", "-c", f"exec {command}"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"ready\n"
            yield process
            process.stdin.close()
            assert process.wait(30) == 0
        finally:
            process.kill()


def stacks_of(target):
    return json.loads(sh(f"spoor stack --json {target}"))


def live_report(command):
    with waiting(command) as pid:
        return stacks_of(pid)


def thread_with(report, function):
    found = [thread for thread in report["threads"]
             if any(name.startswith(function) for name in names(thread["frames"]))]
    assert len(found) == 1, [names(thread["frames"]) for thread in report["threads"]]
    return found[0]
