"""Runs clang-tidy on every processor, and only on what has changed since it last passed.

Files that the build compiles as one are checked as one, since most of the time goes to headers.

usage: tidy.py BUILD-FOLDER FILE...
"""
import hashlib
import json
import os
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CLANG_TIDY = "clang-tidy-22"
# clang would take the C++ library of MinGW's other thread model, which lacks std::mutex.
WINDOWS = "x86_64-w64-mingw32"
WINDOWS_FLAGS = [f"--target={WINDOWS}", "-isystem/usr/src/googletest/googletest/include",
                 f"-isystem/usr/lib/gcc/{WINDOWS}/12-posix/include/c++/{WINDOWS}"]
ROOT = Path(__file__).resolve().parent.parent
INCLUDE_FOLDERS = [ROOT / "src", ROOT / "include", ROOT / "tests"]
INCLUDE = re.compile(r'^\s*#\s*include\s*["<](.+?)[">]', re.M)


def include_folders(source: Path) -> list[Path]:
    return [source.parent, source.parent / "include", *INCLUDE_FOLDERS]


def inputs_of(source: Path) -> set[Path]:
    """The file, the project's headers that it may include, and the settings that apply to it."""
    found, pending = {source}, [source]
    while pending:
        file = pending.pop()
        candidates = {folder / name for name in INCLUDE.findall(file.read_text(errors="replace"))
                      for folder in (file.parent, *include_folders(source))}
        headers = {path.resolve() for path in candidates if path.is_file()} - found
        found |= headers
        pending += headers
    settings = (folder / ".clang-tidy" for folder in source.parents)
    return found | {path for path in settings if path.is_file()}


class Linter:
    def __init__(self, build: Path) -> None:
        self.build = build
        self.passes = build / "passed"
        self.passes.mkdir(exist_ok=True)
        self.version = subprocess.check_output([CLANG_TIDY, "--version"], text=True)
        # libbacktrace's header is among GCC's own.
        self.gcc_headers = subprocess.check_output(["gcc", "-print-file-name=include"], text=True)
        database = json.loads((build / "compile_commands.json").read_text())
        self.compile_commands = {Path(row["file"]).resolve(): row["command"] for row in database}
        self.united_in = {Path(name).resolve(): unit
                          for unit in self.compile_commands if unit.parent.name == "Unity"
                          for name in INCLUDE.findall(unit.read_text())}
        self.unite(sorted((ROOT / "src/os/windows").glob("*.cpp")), build / "windows/os.cpp")

    def unite(self, sources: list[Path], unit: Path) -> None:
        unit.parent.mkdir(exist_ok=True)
        unit.write_text("".join(f'#include "{source}"\n' for source in sources))
        self.united_in |= dict.fromkeys(sources, unit.resolve())

    def units_for(self, sources: list[Path]) -> list[Path]:
        """Those with the most files first, so that no processor is left alone with one."""
        counts = Counter(self.united_in.get(source, source) for source in sources)
        return [unit for unit, _ in counts.most_common()]

    def command_for(self, source: Path) -> list[str]:
        command = [CLANG_TIDY, "--quiet", str(source)]
        if source in self.compile_commands:
            return [*command, "-p", str(self.build)]
        # CMake does not build it: it is an example, a test's program, or for another target.
        standard = "-std=gnu17" if source.suffix == ".c" else "-std=gnu++20"
        system = (WINDOWS_FLAGS if source.parent.name == "windows"
                  else [f"-idirafter{self.gcc_headers.strip()}"])
        return [*command, "--", standard, *system,
                *(f"-I{folder}" for folder in include_folders(source))]

    def check(self, source: Path) -> bool:
        command = self.command_for(source)
        digest = hashlib.sha256(
            repr((self.version, command, self.compile_commands.get(source))).encode())
        for path in sorted(inputs_of(source)):
            digest.update(path.read_bytes())
        record = self.passes / digest.hexdigest()
        if not record.exists():
            done = subprocess.run(command, capture_output=True, text=True, errors="replace")
            if done.returncode != 0:
                print(done.stdout or done.stderr, end="", flush=True)
                return False
            record.touch()
        return True


def main(build: str, *files: str) -> int:
    linter = Linter(Path(build))
    units = linter.units_for([Path(file).resolve() for file in files])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(linter.check, units))
    print(f"clang-tidy: {sum(results)} of {len(results)} units are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 2 else __doc__)
