"""Finds the probes in a build of programs/matrix, and says what the right frames are for each.

Neither comes from debug information or from a symbolizer: programs/matrix/include/probe.h
explains how.
"""
import itertools
import re
import struct
from collections import defaultdict, namedtuple

from harness import PROGRAMS, sh

MATRIX = PROGRAMS / "matrix"
# Its function is inlined into another file's, but only by link-time optimization.
LTO_PROBE = "07"

Frame = namedtuple("Frame", "function file line")
# `section` is None unless the address is relative to one. `chains` lists the right answers.
Probe = namedtuple("Probe", "section address chains")


def marks():
    """For each probe, for each depth, the frames that may stand there."""
    found = defaultdict(lambda: defaultdict(list))
    for path in sorted(path for path in MATRIX.rglob("[!.]*") if path.is_file()):
        for line, text in enumerate(path.read_text().splitlines(), 1):
            if mark := re.search(r"(?://|!) @(\d\d)\.(\d) (\S+)$", text):
                found[mark[1]][int(mark[2])].append(Frame(mark[3], path.relative_to(MATRIX), line))
    return {name: [depths[depth] for depth in sorted(depths)] for name, depths in found.items()}


def code_in_pe(image):
    header, = struct.unpack_from("<I", image, 0x3c)
    count, optional_size, magic = struct.unpack_from("<H12xH2xH", image, header + 6)
    base, = struct.unpack_from("<Q" if magic == 0x20b else "<4xI", image, header + 48)
    for index in range(count):
        address, size, offset, flags = struct.unpack_from(
            "<12xIII12xI", image, header + 24 + optional_size + 40 * index)
        if flags & 0x20:
            yield None, base + address, image[offset:offset + size]


def code_in_elf(image):
    word, order = "IQ"[image[4] - 1], "<>"[image[5] - 1]
    kind, _, _, table, entry_size, count, names = struct.unpack_from(
        f"{order}H6x3{word}10xHHH", image, 16)
    headers = [struct.unpack_from(f"{order}II4{word}", image, table + index * entry_size)
               for index in range(count)]
    for name_offset, _, flags, address, offset, size in headers:
        if flags & 4:
            start = headers[names][4] + name_offset
            name = image[start:image.index(0, start)].decode()
            yield name if kind == 1 else None, address, image[offset:offset + size]


def is_inside(binary, function, address):
    rows = re.findall(rf"^(\w+) (\w+) \w \S*{function}", sh(f"nm -S {binary}"), re.M)
    return any(0 <= address - int(start, 16) < int(size, 16) for start, size in rows)


def find_probes(binary, is_lto):
    image = binary.read_bytes()
    places = defaultdict(list)
    for section, base, code in code_in_pe(image) if image[:2] == b"MZ" else code_in_elf(image):
        for match in re.finditer(rb"PROBE:(\d\d)", code):
            places[match[1].decode()].append((section, base + match.start()))

    for name, levels in marks().items():
        for copy, (section, address) in enumerate(places[name]):
            stands_alone = name == LTO_PROBE and (
                not is_lto or is_inside(binary, "cross_unit", address))
            chains = [list(c) for c in itertools.product(*levels[:1 if stands_alone else None])]
            # As many copies as right answers: none was folded, and they lie in the files' order.
            if len(places[name]) == len(chains) and not is_lto:
                chains = [chains[copy]]
            yield Probe(section, address, chains)
