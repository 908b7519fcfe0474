"""On Debian's own binaries, the answers are llvm-symbolizer's, with and without an index.

No peer is always right: on a difference, read the DWARF before changing anything.
"""
import json
import random
import re
from pathlib import Path

import pytest
from harness import sh
from symbolizing import LIBC, PYTHON, build_id

LIBJVM = "/usr/lib/jvm/java-17-openjdk-amd64/lib/server/libjvm.so"


def sample_addresses(debug_file):
    table = re.findall(r"^(\w+) (\w+) [tTwW] ", sh(f"nm -S --defined-only {debug_file}"), re.M)
    spans = sorted({(int(start, 16), int(size, 16)) for start, size in table})
    draw = random.Random(1)
    chosen = draw.choices(spans, [size for _, size in spans], k=5000)
    return [f"{start + draw.randrange(size):#x}\n" for start, size in chosen]


def place(file, line, column):
    return (Path(file).name, line, column) if line else None


@pytest.mark.parametrize("binary", [pytest.param(LIBC, marks=pytest.mark.sanitized), PYTHON,
                                    pytest.param(LIBJVM, marks=pytest.mark.full)])
def test_agreement(binary):
    digits = build_id(binary)
    debug_file = f"/usr/lib/debug/.build-id/{digits[:2]}/{digits[2:]}.debug"
    addresses = sample_addresses(debug_file)
    command = f"spoor resolve --json -e {binary}"
    ours = sh(f"SPOOR_CACHE=off {command}", "".join(addresses)).splitlines()
    theirs = sh(f"llvm-symbolizer-22 --no-debuginfod --output-style=JSON -e {debug_file}",
                "".join(addresses)).splitlines()
    assert len(ours) == len(theirs) == len(addresses)
    for our_line, their_line in zip(ours, theirs):
        frames = json.loads(our_line)["frames"]
        assert all(frame["function"] for frame in frames)
        assert ([place(f.get("file"), f.get("line"), f.get("column", 0)) for f in frames]
                == [place(f["FileName"], f["Line"], f["Column"])
                    for f in json.loads(their_line)["Symbol"]]), our_line

    # A short batch leaves most of a large section uninflated.
    assert sh(f"SPOOR_CACHE=off {command}", "".join(addresses[:30])).splitlines() == ours[:30]
    sh(f"spoor index {binary}")
    assert sh(command, "".join(addresses)).splitlines() == ours
