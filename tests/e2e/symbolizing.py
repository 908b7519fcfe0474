"""What the tests of the symbolizer share."""
import json
import re
import struct
from pathlib import Path

from harness import PROGRAMS, address_of, marked_line, sh

LTO = PROGRAMS / "lto.c"
PYTHON = "/usr/bin/python3.11"
LIBC = "/lib/x86_64-linux-gnu/libc.so.6"


def frames_at(binary, address, options=""):
    return json.loads(sh(f"spoor resolve --json {options} -e {binary} {address:#x}"))["frames"]


def places(frames):
    return [(f.get("function"), Path(f.get("file", "")).name, f.get("line")) for f in frames]


def build_lto(flags="-O2 -g", name="prog"):
    """Build lto.c. Return the address of its faulting store, and the frames that are there."""
    sh(f"gcc {flags} {LTO} -o {name}")
    code = sh(f"objdump -d --no-show-raw-insn --disassemble=update {name}")
    store = int(re.search(r"^ *(\w+):\s+mov +%edi,\(%r\w+\)", code, re.M)[1], 16)
    assert store > address_of(name, "update")
    return store, [(f, "lto.c", marked_line("lto.c", f)) for f in ("store", "update")]


def build_id(binary):
    return re.search(r"Build ID: (\w+)", sh(f"readelf -n {binary}"))[1]


def section_span(binary, name):
    """The offset and size of a section's contents."""
    row = re.search(rf" {re.escape(name)} +\w+ +\w+ (\w+) (\w+)", sh(f"readelf -SW {binary}"))
    return int(row[1], 16), int(row[2], 16)


def patch(binary, offset, layout, *values):
    data = bytearray(Path(binary).read_bytes())
    struct.pack_into(layout, data, offset, *values)
    Path(binary).write_bytes(data)
