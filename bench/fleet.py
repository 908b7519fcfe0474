"""`spoor resolve` and `spoor group` on many reports, and on ten times as many."""
import json
import os
import random
import re
from pathlib import Path

from .framework import Bench, BenchError, Command, Table, benchmark, megabytes, shell

FRAMES = 30
REPORTS = 10_000
STACKS = 2_000
CALL_SITES = 20_000
BINARIES = {"python3.11": "/usr/bin/python3.11",
            "libjvm.so": "/usr/lib/jvm/java-17-openjdk-*/lib/server/libjvm.so"}


def call_sites(binary: str) -> list[int]:
    """The addresses that follow a call, drawn from all of the binary."""
    listing = shell(f"objdump -d -j .text --no-show-raw-insn {binary}"
                    " | grep -A1 -E '\\s(call|blr?)\\s'")
    sites = re.findall(r"\s(?:call|blr?)\s.*\n +([0-9a-f]+):", listing)
    return random.Random(1).sample([int(site, 16) for site in sites], CALL_SITES)


def write_reports(binary: str) -> None:
    """Raw reports, as a stripped program leaves them. Each process has its own base."""
    draw, sites = random.Random(2), call_sites(binary)
    stacks = [draw.choices(sites, k=FRAMES) for _ in range(STACKS)]
    build_id = shell(f"readelf -n {binary} | awk '/Build ID/ {{print $3}}'").strip()
    with open("1.json", "w") as out:
        for number in range(REPORTS):
            base = 0x7f0000000000 + draw.randrange(1 << 28) * 4096
            frames = [{"inlined": False, "address": hex(base + site), "return_address": True,
                       "module": 0, "offset": hex(site), "unwound_by": "cfi"}
                      for site in draw.choice(stacks)]
            report = {
                "format": 1, "kind": "crash", "time": 1_700_000_000 + number,
                "process": {"id": 1000 + number, "program": binary},
                "signal": {"number": 11, "name": "SIGSEGV", "address": "0x0"},
                "threads": [{"id": 1000 + number, "crashed": True, "frames": frames}],
                "modules": [{"path": binary, "build_id": build_id, "base": hex(base)}]}
            print(json.dumps(report, separators=(",", ":")), file=out)
    shell("for n in {1..10}; do cat 1.json; done >10.json")


def check(bench: Bench) -> None:
    shell(f"{bench.spoor} resolve --json 1.json >named.json")
    with open("named.json") as named:
        reports = [(report["time"], sum("line" in frame and not frame["inlined"]
                                        for frame in report["threads"][0]["frames"]))
                   for report in map(json.loads, named)]
    if [time - 1_700_000_000 for time, _ in reports] != list(range(REPORTS)):
        raise BenchError("the reports are not all there, in their order")
    if sum(lines for _, lines in reports) < 0.95 * REPORTS * FRAMES:
        raise BenchError("frames lack lines; are the debug files installed?")
    groups = shell(f"{bench.spoor} group --json 1.json").splitlines()
    if sum(json.loads(group)["count"] for group in groups) != REPORTS:
        raise BenchError("the groups do not add up")


@benchmark
def fleet(bench: Bench) -> Table:
    table = Table(f"Reports of {FRAMES} frames, with warm indexes", [
        "Work", "A second, one core", "All cores", f"Memory for {REPORTS:,}", "For ten times that"])
    one_core = f"taskset -c {min(os.sched_getaffinity(0))}"
    for name, pattern in BINARIES.items():
        binary = str(next(Path("/").glob(pattern[1:])))
        write_reports(binary)
        shell(f"{bench.spoor} index {binary}")
        check(bench)
        for work in ("resolve --json", "resolve", "group"):
            few, many = (f"{bench.spoor} {work} {size}.json" for size in (1, 10))
            best = bench.race({line: Command(line, stdout=os.devnull)
                               for line in (f"{one_core} {many}", many)})
            peaks = (Command(line, stdout=os.devnull).peak_bytes() for line in (few, many))
            table.add(f"`spoor {work}`, {name}",
                      *(f"{10 * REPORTS / seconds:,.0f}" for seconds in best.values()),
                      *map(megabytes, peaks))
    return table
