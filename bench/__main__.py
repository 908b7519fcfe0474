"""Runs benchmarks, and prints their tables in Markdown."""
import argparse
import importlib
import os
import pkgutil
import platform
import re
import sys
import tempfile
from pathlib import Path

from .framework import BENCHMARKS, Bench, BenchError


def describe_machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    system = platform.freedesktop_os_release().get("PRETTY_NAME", platform.system())
    processors = len(os.sched_getaffinity(0))
    return f"Measured on {model[1] if model else platform.machine()}, {processors} cores, {system}."


def main() -> None:
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if not module.name.startswith("_"):
            importlib.import_module(f"{__package__}.{module.name}")

    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--prefix", type=Path, required=True, help="a build tree or installation")
    parser.add_argument("--rounds", type=int, default=3, help="how often to run each (default 3)")
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {unknown.pop()}; there are {', '.join(BENCHMARKS)}")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")

    bench = Bench(options.prefix.resolve(), options.rounds)
    os.environ.update(DEBUGINFOD_URLS="", LC_ALL="C")
    print(describe_machine())
    for name in options.names or BENCHMARKS:
        with tempfile.TemporaryDirectory(prefix="spoor-bench-") as folder:
            os.chdir(folder)
            os.environ["SPOOR_CACHE"] = f"{folder}/cache"
            try:
                print(f"\n{BENCHMARKS[name](bench).markdown()}", flush=True)
            except BenchError as error:
                sys.exit(f"bench: {name}: {error}")


main()
