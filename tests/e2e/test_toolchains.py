"""One program, built every way that toolchains build it, has the frames that its source marks."""
import os
import re
from pathlib import Path

import pytest

from harness import run, sh
from probes import Frame, find_probes
from recipes import RECIPES

# These repeat a feature with a second compiler, or need a toolchain that nothing else does.
ONLY_IN_FULL = re.compile(r"clang14-(?!dwarf4|dwo5)|clang22-(dwarf[23]|gc4|static|no-|O[03]|gold)"
                          r"|riscv64-gcc|rust|fortran|go$")
# These are built a second time for the sanitizers.
SANITIZED = re.compile(r"gcc-(dw|lto$|as-|z|mini|kernel|icf-lld|gc5-bfd)|clang22-dw[op]5|mi[np]")


def last_identifier(name):
    """Without scope, parameters or suffixes, which differ with the compiler and its options."""
    name = name.replace("operator()", "operator@")
    name = re.sub(r" ?\[clone [^]]*\]| const\b|(\.(cold|constprop|isra|lto_priv|\d+))+$", "", name)
    while (shorter := re.sub(r"(::)?<[^<>()]*>|\([^<>()]*\)", "", name)) != name:
        name = shorter
    return re.split(r"::| ", name.strip())[-1].replace("@", "()")


def ask(binary, probes):
    """What addr2line prints for each of some probes in one section."""
    section = f"-j {probes[0].section}" if probes[0].section else ""
    addresses = "".join(f"{probe.address:#x}\n" for probe in probes)
    answers = sh(f"spoor addr2line -afiC {section} -e {binary}", addresses)
    return re.split(r"^0x\w+\n", answers, flags=re.M)[1:]


def ask_by_section(binary, probes):
    sections = dict.fromkeys(probe.section for probe in probes)
    return [answer for section in sections
            for answer in ask(binary, [probe for probe in probes if probe.section == section])]


def frames_in(answer):
    lines = answer.splitlines()
    places = [re.match(r"(.*?):(\d+|\?)", line) for line in lines[1::2]]
    return [Frame(last_identifier(name), os.path.normpath(place[1]), place[2])
            for name, place in zip(lines[::2], places)]


def marks_of(name):
    return [mark for mark, names in ((pytest.mark.full, ONLY_IN_FULL),
                                     (pytest.mark.sanitized, SANITIZED)) if names.match(name)]


@pytest.mark.parametrize("name", [pytest.param(name, marks=marks_of(name)) for name in RECIPES])
def test_frames(name):
    recipe = RECIPES[name]
    sh(recipe.script(), timeout=300)
    binary = Path(recipe.output)
    probes = sorted(find_probes(binary, "-DLTO" in recipe.flags), key=lambda p: p.section or "")
    assert probes, "no probe was found in the code"

    answers = [ask(binary, [probe])[0] for probe in probes]
    for probe, answer in zip(probes, answers):
        where = f"{binary.resolve()} {probe.section or ''} {probe.address:#x}:\n{answer}"
        if recipe.has_dwarf:
            assert frames_in(answer) in [
                [Frame(function, f"{recipe.source_folder}/{file}", str(line))
                 for function, file, line in chain] for chain in probe.chains], where
        else:
            assert frames_in(answer)[-1].function in [c[-1].function for c in probe.chains], where

    assert ask_by_section(binary, probes) == answers, "asking together changes an answer"
    run(f"spoor index {binary}")
    # An index would hide a lost file that comes back.
    assert any(path.is_file() for path in Path("cache").rglob("*")) != ("-lost-" in name)
    assert ask_by_section(binary, probes) == answers, "the index changes an answer"
