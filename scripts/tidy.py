"""Runs clang-tidy on every processor, and only on what has changed since it last passed.

usage: tidy.py BUILD-FOLDER FILE...
"""
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CLANG_TIDY = "clang-tidy-22"
WINDOWS_FLAGS = ["--target=x86_64-w64-mingw32", "-isystem/usr/src/googletest/googletest/include"]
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
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(linter.check, (Path(file).resolve() for file in files)))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 2 else __doc__)
