"""`spoor doctor` on programs with many libraries, beside the loader's own check."""
from pathlib import Path

from .framework import Bench, BenchError, Command, Table, benchmark, duration


@benchmark
def doctor(bench: Bench) -> Table:
    table = Table("Checking that a program will start", ["Program", "spoor doctor", "ldd -r"])
    for program in ("/usr/bin/gdb", "/usr/bin/clang-22"):
        best = bench.race({"ours": Command(f"{bench.spoor} doctor {program}", stdout="ours.txt"),
                           "ldd": Command(f"ldd -r {program}")})
        if "no errors found" not in Path("ours.txt").read_text():
            raise BenchError(f"{program} got a false alarm")
        table.add(Path(program).name, *map(duration, best.values()))
    return table
