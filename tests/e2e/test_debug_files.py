"""Debug files are found wherever they are usually put, and used only if they are of this build."""
import zlib
from pathlib import Path

import pytest
from harness import run, sh
from symbolizing import build_id, build_lto, frames_at, patch, places, section_span

pytestmark = pytest.mark.sanitized

SPLIT_OFF = "objcopy --only-keep-debug prog prog.debug && strip prog"
LINK_BACK = "objcopy --add-gnu-debuglink=prog.debug prog"


@pytest.mark.parametrize("build_id_flag", ["sha1", "none"])
@pytest.mark.parametrize("place, options", [
    ("prog.debug", ""), (".debug/prog.debug", ""), ("symbols/prog.debug", "--debug-dir symbols"),
    ("symbols{here}/prog.debug", "--debug-dir symbols"),
    ("root/usr/lib/debug{here}/prog.debug", "--sysroot root")])
def test_by_debuglink(place, options, build_id_flag):
    store, expected = build_lto(f"-O2 -g -Wl,--build-id={build_id_flag}")
    sh(f"{SPLIT_OFF} && {LINK_BACK} && mv prog.debug moved && mkdir bin && ln -s ../prog bin/link")
    assert "line" not in frames_at("prog", store)[0]
    sh(f"install -D moved {place.format(here=Path.cwd())}")
    assert places(frames_at("bin/link", store, options)) == expected


@pytest.mark.parametrize("place, options", [
    ("symbols/deep/down/any-name", "--debug-dir symbols"),
    ("symbols/.build-id/{id}.debug", "--debug-dir symbols"),
    ("root/usr/lib/debug/.build-id/{id}.debug", "--sysroot root")])
def test_by_build_id(place, options):
    store, expected = build_lto()
    digits = build_id("prog")
    sh(f"{SPLIT_OFF} && install -D prog.debug {place.format(id=f'{digits[:2]}/{digits[2:]}')}")
    sh("mkdir -p symbols && cp prog symbols/a-stripped-copy && mkfifo symbols/fifo"
       " && ln -s . symbols/loop")
    assert places(frames_at("prog", store, options)) == expected


@pytest.mark.parametrize("build_id_flag", ["sha1", "none"])
def test_a_debug_file_of_another_build_is_rejected(build_id_flag):
    build_lto(f"-O2 -g -Dstore=bygone -Wl,--build-id={build_id_flag}", "old")
    store, _ = build_lto(f"-O2 -g -Wl,--build-id={build_id_flag}")
    sh(f"{SPLIT_OFF} && {LINK_BACK} && objcopy --only-keep-debug old prog.debug")
    if build_id_flag != "none":  # Even the checksum fits.
        offset, size = section_span("prog", ".gnu_debuglink")
        patch("prog", offset + size - 4, "<I", zlib.crc32(Path("prog.debug").read_bytes()))
    done = run(f"spoor resolve -e prog {store:x}")
    assert "bygone" not in done.stdout
    assert "prog.debug: not used: it is from another build" in done.stderr
    assert build_id_flag == "none" or f"{build_id('old')}, wanted {build_id('prog')}" in done.stderr


@pytest.mark.parametrize("version", [4, 5])
def test_a_stale_or_lost_dwo_leaves_the_symbol_and_the_line(version):
    flags = f"-O2 -gdwarf-{version} -gsplit-dwarf"
    store, expected = build_lto(flags)
    sh("mkdir symbols && mv prog prog-lto.dwo symbols && mv symbols/prog kept")
    assert "prog-lto.dwo, which was not found" in run(f"spoor resolve -e kept {store:x}").stderr
    build_lto(f"{flags} -Dstore=bygone")
    assert "prog-lto.dwo: not used: it is from another" in run(
        f"spoor resolve -e kept {store:x}").stderr
    assert places(frames_at("kept", store)) == [("update", "lto.c", expected[0][2])]
    assert places(frames_at("kept", store, "--debug-dir symbols")) == expected


@pytest.mark.parametrize("version", [4, 5])
def test_type_units_beside_a_split_unit(version):
    Path("a.cpp").write_text("struct A { volatile int x; }; struct B { A a; };\n"
                             "inline int get(B* b) { return b->a.x; }\n"
                             "int f(B* b) { return get(b); }\n")
    for compiler in ("g++", "clang++-22"):
        sh(f"{compiler} -O2 -gdwarf-{version} -gsplit-dwarf -fdebug-types-section -c a.cpp"
           " && gcc -shared a.o")
        assert sh("spoor addr2line -fiC _Z1fP1B").splitlines()[::2] == ["get(B*)", "f(B*)"]


@pytest.mark.parametrize("flag", ["", "-5"])
def test_a_supplement_is_checked_and_found_by_its_id(flag):
    store, expected = build_lto()
    sh(f"cp prog other && dwz {flag} -m common.dwz -M /absent/common.dwz prog other")
    sh("mkdir symbols && mv common.dwz symbols/ && cp other common.dwz")
    done = run(f"spoor resolve -e prog {store:x}")
    assert "common.dwz: not used: it is from another build" in done.stderr
    assert "update" in done.stdout, "the symbol table still names the function"
    assert places(frames_at("prog", store, "--debug-dir symbols")) == expected
