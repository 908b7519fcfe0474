"""What a benchmark is made of: commands raced in turn, and a table of what they cost.

A benchmark is a function from a Bench to a Table, marked `@benchmark`. It runs in an empty folder
with an empty index cache, and checks the output of what it times: a fast wrong answer is no result.
"""
import os
import shlex
import subprocess
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parent / "programs"


class BenchError(Exception):
    """A command failed, or gave wrong answers."""


@dataclass
class Table:
    title: str
    columns: list[str]
    rows: list[list[str]] = field(default_factory=list)

    def add(self, *cells: str) -> None:
        self.rows.append(list(cells))

    def markdown(self) -> str:
        rule = ["---"] + ["--:"] * (len(self.columns) - 1)
        lines = (f"| {' | '.join(cells)} |" for cells in (self.columns, rule, *self.rows))
        return "\n".join([f"### {self.title}", "", *lines])


@dataclass
class Command:
    """One process, run without a shell so that nothing else is timed."""
    line: str
    stdin: str = os.devnull
    stdout: str = "out.txt"
    environment: Mapping[str, str] = field(default_factory=dict)
    statuses: tuple[int, ...] = (0,)
    before: str = ""  # A shell command to run first each time, off the clock.

    def seconds(self) -> float:
        return self._run([])

    def peak_bytes(self) -> int:
        # The peak that the kernel reports for a child of this process would include our own.
        self._run(["/usr/bin/time", "--format=%M", "--output=peak.txt"])
        return int(Path("peak.txt").read_text().split()[-1]) * 1024

    def _run(self, wrapper: list[str]) -> float:
        if self.before:
            shell(self.before)
        words, environment = wrapper + shlex.split(self.line), {**os.environ, **self.environment}
        with open(self.stdin) as source, open(self.stdout, "w") as sink:
            began = time.perf_counter()
            done = subprocess.run(words, stdin=source, stdout=sink, stderr=subprocess.DEVNULL,
                                  env=environment)
            took = time.perf_counter() - began
        if done.returncode not in self.statuses:
            raise BenchError(f"status {done.returncode} from `{self.line}`")
        return took


@dataclass
class Bench:
    prefix: Path  # It holds bin/ and lib/.
    rounds: int

    @property
    def spoor(self) -> Path:
        return self.prefix / "bin/spoor"

    def race(self, commands: Mapping[str, Command]) -> dict[str, float]:
        """The best time of each. They take turns, so that a slow spell of the machine hits all."""
        best = {name: command.seconds() for name, command in commands.items()}
        for _ in range(self.rounds - 1):
            for name, command in commands.items():
                best[name] = min(best[name], command.seconds())
        return best


Benchmark = Callable[[Bench], Table]
BENCHMARKS: dict[str, Benchmark] = {}


def benchmark(function: Benchmark) -> Benchmark:
    BENCHMARKS[function.__name__.replace("_", "-")] = function
    return function


def shell(command: str) -> str:
    """Run a command that must succeed, and return what it printed."""
    done = subprocess.run(["bash", "-c", command], capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        raise BenchError(f"status {done.returncode} from `{command}`:\n{done.stderr}")
    return done.stdout


def duration(seconds: float) -> str:
    for unit, scale in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= scale:
            return f"{significant(seconds / scale)} {unit}"
    return f"{significant(seconds * 1e9)} ns"


def megabytes(size: float) -> str:
    return f"{significant(size / 1e6)} MB"


def times(ratio: float) -> str:
    return f"{significant(ratio)}x"


def significant(number: float) -> str:
    return f"{number:,.0f}" if number >= 10 else f"{number:.1f}"
