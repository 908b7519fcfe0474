"""Running the product and the compilers, and reading the truth from marks in a program's source."""
import os
import re
import signal
import subprocess
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parent / "programs"
# A build tree or an installation: both have bin/ and lib/.
PREFIX = Path(os.environ.get("SPOOR_PREFIX", PROGRAMS.parents[2] / "build/release")).resolve()


def run(command, stdin="", timeout=60):
    """Run a shell command in a process group of its own, which does not outlive the call."""
    with subprocess.Popen(["bash", "-c", command], start_new_session=True, encoding="utf-8",
                          errors="replace", stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as process:
        try:
            out, err = process.communicate(stdin, timeout)
        finally:
            try:
                os.killpg(process.pid, signal.SIGKILL)
            except ProcessLookupError:
                pass
    return subprocess.CompletedProcess(command, process.returncode, out, err)


def sh(command, stdin="", timeout=120):
    """Run a command that must succeed, and return what it printed."""
    done = run(command, stdin, timeout)
    assert done.returncode == 0, f"status {done.returncode} from `{command}`:\n{done.stderr}"
    return done.stdout


def marked_line(source, mark):
    """The number of the line of programs/SOURCE that ends in `// @MARK`."""
    lines = (PROGRAMS / source).read_text().splitlines()
    return next(n for n, text in enumerate(lines, 1) if text.endswith(f"// @{mark}"))


def address_of(binary, symbol):
    return int(re.search(rf"^(\w+) \w {re.escape(symbol)}$", sh(f"nm {binary}"), re.M)[1], 16)
