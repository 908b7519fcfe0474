"""Every thread's stack from a core of CPython, beside gdb."""
from pathlib import Path

from .framework import (Bench, BenchError, Command, Table, benchmark, duration, megabytes, shell,
                        times)

PYTHON = "/usr/bin/python3.11"
THREADS = 8
SCRIPT = f"""
import os, threading, time
for _ in range({THREADS}):
    threading.Thread(target=time.sleep, args=[100], daemon=True).start()
time.sleep(0.2)
os.abort()
"""


@benchmark
def core(bench: Bench) -> Table:
    Path("dies.py").write_text(SCRIPT)
    shell(f"gdb -nx -batch -ex run -ex 'gcore core' --args {PYTHON} dies.py")
    commands = {
        "spoor stack": Command(f"{bench.spoor} stack --json core", stdout="ours.txt",
                               environment={"SPOOR_CACHE": "off"}),
        "gdb": Command("gdb -nx -batch -iex 'set auto-load off' -ex 'thread apply all bt' "
                       f"{PYTHON} core", stdout="theirs.txt"),
    }
    best = bench.race(commands)
    for output, frame in (("ours.txt", '"function":"time_sleep"'), ("theirs.txt", " time_sleep (")):
        if Path(output).read_text(errors="replace").count(frame) != THREADS:
            raise BenchError(f"{output} lacks the stacks of some threads")

    table = Table(f"A core of CPython with {THREADS + 1} threads", ["Tool", "Time", "Peak memory"])
    for name, command in commands.items():
        lead = f" ({times(best['gdb'] / best[name])})" if name != "gdb" else ""
        table.add(name, duration(best[name]) + lead, megabytes(command.peak_bytes()))
    return table
