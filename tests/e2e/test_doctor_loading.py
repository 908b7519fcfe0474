"""`spoor doctor` takes the libraries that the real loader takes."""
import json
import os
import re
import subprocess
from fnmatch import fnmatch
from pathlib import Path

import pytest

from harness import run, sh

LOADER = "/lib64/ld-linux-x86-64.so.2"
RPATH, RUNPATH = "-Wl,--disable-new-dtags,-rpath,", "-Wl,--enable-new-dtags,-rpath,"


def loaders_view(program, environment):
    """The files that the loader takes, and whether it finds every library, version and symbol."""
    # As `ldd -r`, but starting the program's real file, so that $ORIGIN is as it would be.
    tracing = dict(LD_TRACE_LOADED_OBJECTS="1", LD_WARN="1", LD_BIND_NOW="1")
    listed = subprocess.run([LOADER, os.path.realpath(program)], capture_output=True, text=True,
                            env={**environment, **tracing})
    paths = re.findall(r"^\t(?:\S+ => )?(?!linux-vdso)(\S+) \(0x", listed.stdout, re.M)
    fails = re.search("not found|undefined symbol|error while", listed.stdout + listed.stderr)
    return {os.path.realpath(path) for path in [*paths, LOADER]}, not fails


def doctors_view(program, environment):
    done = subprocess.run(["spoor", "doctor", "--json", "--tree", program], capture_output=True,
                          text=True, env=environment)
    assert done.returncode in (0, 1), done.stderr
    paths = [entry["path"] for entry in json.loads(done.stdout)["tree"][1:] if "path" in entry]
    return {os.path.realpath(path) for path in [*paths, LOADER]}, done.returncode == 0


def is_dynamic_program(path):
    with open(path, "rb") as file:
        return (start := file.read(4096)).startswith(b"\x7fELF") and LOADER.encode() in start


@pytest.mark.parametrize("share",
                         [0, *(pytest.param(n, marks=pytest.mark.full) for n in (1, 2, 3))])
def test_every_program_of_the_system(share):
    programs = sorted({path.resolve() for path in Path("/usr/bin").iterdir()
                       if path.is_file() and os.access(path, os.R_OK | os.X_OK)})
    programs = [str(path) for path in programs if is_dynamic_program(path)][share::4]
    assert len(programs) > 50
    environment = dict(os.environ)
    assert [program for program in programs
            if doctors_view(program, environment) != loaders_view(program, environment)] == []


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    folder = tmp_path_factory.mktemp("objects")
    for name, text in dict(main="int mid(void); int main(void) { return mid(); }",
                           mid="int leaf(void); int mid(void) { return leaf(); }",
                           leaf="int leaf(void) { return 0; }").items():
        sh(f"gcc -fPIC -xc -c - -o {folder}/{name}.o", text)
    return folder


# Flags for bin/prog, which needs mid/libmid.so; flags for that, which needs libleaf.so; the
# environment; the folders with a copy of libleaf.so; and the one that wins.
SEARCHES = {
    "nowhere": (f"{RUNPATH}$PWD/mid", "", {}, "a", ""),
    "rpath-is-inherited": (f"{RPATH}$PWD/mid:$PWD/a", "", {}, "a", "a"),
    "runpath-is-not": (f"{RUNPATH}$PWD/mid:$PWD/a", "", {}, "a", ""),
    "own-rpath-first": (f"{RPATH}$PWD/mid:$PWD/a", f"{RPATH}$PWD/b", {}, "a b", "b"),
    "runpath-ends-inheriting": (f"{RPATH}$PWD/mid:$PWD/a", f"{RUNPATH}/none", {}, "a", ""),
    "rpath-beats-variable": (f"{RPATH}$PWD/mid:$PWD/a", "", {"LD_LIBRARY_PATH": "b"}, "a b", "a"),
    "variable-beats-runpath": ("", f"{RUNPATH}$PWD/a", {"LD_LIBRARY_PATH": "mid;b/"}, "a b", "b"),
    "empty-entry": ("", "", {"LD_LIBRARY_PATH": "mid::a"}, ". a", "."),
    "origin": (f"{RUNPATH}'$ORIGIN/../mid'", f"{RUNPATH}'${{ORIGIN}}/sub'", {}, "mid/sub",
               "mid/sub"),
    "origin-in-variable": ("", "", {"LD_LIBRARY_PATH": "mid:$ORIGIN/../a"}, "a", "a"),
    "not-a-token": ("", "", {"LD_LIBRARY_PATH": "mid:$LIBS"}, "'$LIBS'", "$LIBS"),
    "lib": ("", "", {"LD_LIBRARY_PATH": "mid:$LIB"}, "lib lib64 lib/x86_64-linux-gnu",
            "lib/x86_64-linux-gnu"),
    "platform": ("", "", {"LD_LIBRARY_PATH": "mid:p/$PLATFORM"}, "p/haswell p/x86_64", "p/*"),
    "hwcaps": ("", "", {"LD_LIBRARY_PATH": "mid:a"},
               "a a/tls a/glibc-hwcaps/x86-64-v{2,3,4,9}", "a/glibc-hwcaps/*"),
    "legacy-hwcaps": ("", "", {"LD_LIBRARY_PATH": "mid:a"}, "a a/x86_64 a/tls/x86_64 a/tls",
                      "a/tls/x86_64"),
    "preload": ("", "", {"LD_LIBRARY_PATH": "mid:a", "LD_PRELOAD": "b/libleaf.so"}, "a b", "b"),
    "preload-by-name": (f"{RUNPATH}$PWD/mid:$PWD/a", "", {"LD_PRELOAD": "libleaf.so"}, "a", "a"),
    "no-default-folders": (f"{RPATH}$PWD/mid:$PWD/a -Wl,-z,nodefaultlib", "", {}, "a", "a"),
    "sysv-hash": (f"{RPATH}$PWD/mid:$PWD/a", "-Wl,--hash-style=sysv", {}, "a", "a"),
}


@pytest.mark.sanitized
@pytest.mark.parametrize("case", SEARCHES)
def test_the_order_of_the_search(objects, case):
    program_flags, mid_flags, variables, folders, winner = SEARCHES[case]
    sh(f"""set -e; mkdir bin mid
           gcc -shared {objects}/leaf.o -Wl,-soname,libleaf.so -o leaf
           gcc -shared {objects}/mid.o leaf {mid_flags} -o mid/libmid.so
           gcc {objects}/main.o -Lmid -lmid -Wl,--allow-shlib-undefined {program_flags} -o bin/prog
           for folder in {folders}; do mkdir -p $folder; cp leaf $folder/libleaf.so; done
           ln -s bin/prog link""")
    environment = {**os.environ, **variables, "ASAN_OPTIONS": "verify_asan_link_order=0"}
    if case == "preload-by-name":  # The command's own loader would not find it.
        environment["LD_LIBRARY_PATH"] = "a"
    files, is_whole = doctors_view("./link", environment)
    assert (files, is_whole) == loaders_view("./link", environment)
    chosen = [os.path.relpath(Path(file).parent) for file in files if file.endswith("libleaf.so")]
    assert fnmatch(" ".join(chosen), winner)


@pytest.mark.sanitized
def test_a_sysroot_has_its_own_loader_cache_links_and_preloads(objects):
    sh(f"""set -e; mkdir -p root/{{etc,lib64,opt/x/glibc-hwcaps/x86-64-v2,lib/x86_64-linux-gnu}}
           cp -L /lib/x86_64-linux-gnu/{{ld-linux-x86-64.so.2,libc.so.6}} root/lib/x86_64-linux-gnu
           mv root/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2 root/opt/loader
           ln -s /opt/loader root{LOADER}
           gcc -shared {objects}/leaf.o -o root/opt/libleaf.so
           gcc -shared {objects}/mid.o -Wl,-soname,libmid.so -o root/opt/x/libmid.so
           cp root/opt/x/libmid.so root/opt/x/glibc-hwcaps/x86-64-v2
           gcc {objects}/main.o root/opt/x/libmid.so -Wl,--allow-shlib-undefined -o root/opt/prog
           echo /opt/libleaf.so >root/etc/ld.so.preload; echo /opt/x >root/etc/ld.so.conf""")
    assert "library-not-found" in run("spoor doctor --sysroot root root/opt/prog").stdout
    for cache_format in ("new", "compat"):
        sh(f"/sbin/ldconfig -r root -c {cache_format}")
        tree = sh("spoor doctor --tree --sysroot root /opt/prog")
        assert "root/opt/libleaf.so (by /etc/ld.so.preload)" in tree
        assert "x86-64-v2/libmid.so (from the system's cache)" in tree


@pytest.mark.sanitized
@pytest.mark.parametrize("triplet", ["aarch64-linux-gnu", "arm-linux-gnueabihf"])
def test_another_architecture_in_its_sysroot(triplet):
    sh(f"{triplet}-gcc -xc - -shared -fPIC -o libkit.so", "int level = 1;")
    sh(f"{triplet}-gcc -xc - -fno-pie -no-pie -L. -lkit -Wl,-rpath,'$ORIGIN' -o prog",
       "extern int level; int main(void) { return level; }")
    assert f"--sysroot /usr/{triplet}" in run("spoor doctor prog").stdout
    command = f"spoor doctor --tree --sysroot /usr/{triplet} prog"
    assert f"libc.so.6 => /usr/{triplet}/lib/libc.so.6" in sh(command)
    sh(f"{triplet}-gcc -xc - -shared -fPIC -o libkit.so", "int other = 1;")
    assert "prog needs level" in run(command).stdout
