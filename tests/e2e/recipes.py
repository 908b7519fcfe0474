"""The ways in which toolchains build programs/matrix."""
from dataclasses import dataclass
from pathlib import Path

from probes import MATRIX

GCC, CLANG14, CLANG22 = "g++", "clang++-14", "clang++-22"
LLD = "-B/usr/lib/llvm-22/bin -fuse-ld=lld"
LINKERS = {"bfd": "-fuse-ld=bfd", "gold": "-fuse-ld=gold", "lld": LLD, "mold": "-fuse-ld=mold"}
SECTIONS = "-ffunction-sections -fdata-sections"
NO_LIBC = "-nostdlib -static -Wl,-e,main"
CXX_SOURCES = ("a.cpp", "b.cpp", "main.cpp")
C_SOURCES = ("c/lib.c", "c/main.c")

SPLIT_OFF = "objcopy --only-keep-debug prog prog.debug && strip prog"
LINK_BACK = "objcopy --add-gnu-debuglink=prog.debug prog"


@dataclass
class Recipe:
    name: str
    compiler: str | tuple = ""  # One, or one for each source.
    flags: str = ""             # For compiling and for linking, after "-O2 -g".
    link: str = ""
    then: str = "true"          # Shell commands, run in the build's folder.
    output: str = "prog"
    sources: tuple = CXX_SOURCES
    source_folder: str = str(MATRIX)  # As the debug information has it.
    has_dwarf: bool = True      # Without it, only the outermost name can be known.

    def script(self):
        if not self.compiler:
            return self.then
        compilers = self.compiler
        if isinstance(compilers, str):
            compilers = [compilers] * len(self.sources)
        flags = f"-O2 -g {self.flags}"
        objects = [f"{Path(source).stem}.o" for source in self.sources]
        steps = [f"{compiler} {flags} -I{MATRIX}/include -c {MATRIX / source} -o {output}"
                 for compiler, source, output in zip(compilers, self.sources, objects)]
        steps.append(f"{compilers[-1]} {flags} {self.link} {' '.join(objects)} -o prog")
        return " && ".join([*steps, self.then])


def dwarf_versions():
    for tag, cxx in (("gcc", GCC), ("clang14", CLANG14), ("clang22", CLANG22)):
        for version in (2, 3, 4, 5):
            yield Recipe(f"{tag}-dwarf{version}", cxx, f"-gdwarf-{version}")
        for level in ("O0", "Os", "O3"):
            yield Recipe(f"{tag}-{level}", cxx, f"-{level}")
        yield Recipe(f"{tag}-dwarf64", cxx, "-gdwarf-5 -gdwarf64")
        yield Recipe(f"{tag}-g1", cxx, "-g1" if cxx == GCC else "-gline-tables-only")
        for version in (4, 5):
            yield Recipe(f"{tag}-types{version}", cxx, f"-gdwarf-{version} -fdebug-types-section")
            yield Recipe(f"{tag}-dwo{version}", cxx, f"-gdwarf-{version} -gsplit-dwarf")
    yield Recipe("gcc-g3", GCC, "-g3")
    yield Recipe("gcc-own-line-tables", GCC, "-gno-as-loc-support")
    yield Recipe("gcc-strict-dwarf3", GCC, "-gdwarf-3 -gstrict-dwarf")
    yield Recipe("clang14-aranges", CLANG14, "-gdwarf-aranges")
    yield Recipe("clang22-aranges", CLANG22, "-gdwarf-aranges")
    yield Recipe("clang22-embedded-source", CLANG22, "-gembed-source")
    yield Recipe("clang22-simple-template-names", CLANG22, "-gsimple-template-names")
    yield Recipe("clang22-debug-names", CLANG22, "-gpubnames", f"{LLD} -Wl,--debug-names")
    yield Recipe("mixed-compilers", (CLANG22, GCC, GCC))
    yield Recipe("mixed-versions", (f"{GCC} -gdwarf-3", f"{CLANG22} -gsplit-dwarf", GCC))


def split_dwarf():
    # Debian 12's GNU dwp cannot pack DWARF 5, nor can llvm-dwp pack GCC's.
    for tag, cxx in (("gcc", GCC), ("clang14", CLANG14), ("clang22", CLANG22)):
        packers = [(4, "gnu", "dwp"), (4, "llvm", "llvm-dwp-22")]
        for version, name, dwp in packers + ([] if cxx == GCC else [(5, "llvm", "llvm-dwp-22")]):
            yield Recipe(f"{tag}-dwp{version}-{name}", cxx, f"-gdwarf-{version} -gsplit-dwarf",
                         then=f"{dwp} *.dwo -o prog.dwp && rm *.dwo")
    yield Recipe("gcc-dwo-dwarf64", GCC, "-gsplit-dwarf -gdwarf64")
    yield Recipe("gcc-dwo-types", GCC, "-gsplit-dwarf -fdebug-types-section")
    yield Recipe("gcc-dwo-zlib", GCC, "-gsplit-dwarf -gz")
    yield Recipe("gcc-dwo-debuglink", GCC, "-gsplit-dwarf", then=f"{SPLIT_OFF} && {LINK_BACK}")
    yield Recipe("gcc-dwo-moved", GCC, "-gsplit-dwarf", output="link",
                 then="mkdir moved && mv prog *.dwo moved && ln -s moved/prog link")
    yield Recipe("clang22-dwo-single", CLANG22, "-gsplit-dwarf=single")
    yield Recipe("clang22-dwo-lost-split-inlining", CLANG22, "-gsplit-dwarf -fsplit-dwarf-inlining",
                 then="rm *.dwo")
    yield Recipe("clang22-dwo-gc", CLANG22, f"-gsplit-dwarf {SECTIONS}", "-Wl,--gc-sections")


def linking():
    for tag, cxx in (("gcc", GCC), ("clang22", CLANG22)):
        for linker, use in LINKERS.items():
            if linker != "bfd":
                yield Recipe(f"{tag}-{linker}", cxx, link=use)
                yield Recipe(f"{tag}-icf-{linker}", cxx, SECTIONS, f"{use} -Wl,--icf=all")
            for version in (4, 5):
                yield Recipe(f"{tag}-gc{version}-{linker}", cxx, f"-gdwarf-{version} {SECTIONS}",
                             f"{use} -Wl,--gc-sections")
        yield Recipe(f"{tag}-gc5-lld-tombstone-max", cxx, SECTIONS, f"{LLD} -Wl,--gc-sections "
                     "'-Wl,-z,dead-reloc-in-nonalloc=.debug_*=0xffffffffffffffff'")
        yield Recipe(f"{tag}-static", cxx, link="-static")
        yield Recipe(f"{tag}-static-pie", cxx, "-fPIE", "-static-pie")
        yield Recipe(f"{tag}-no-pie", cxx, "-fno-pie", "-no-pie")
        yield Recipe(f"{tag}-shared", cxx, "-fPIC -fno-semantic-interposition", "-shared")
        yield Recipe(f"{tag}-emit-relocs", cxx, link="-Wl,--emit-relocs")
        yield Recipe(f"{tag}-no-build-id", cxx, link="-Wl,--build-id=none")
    for tag, cxx in (("clang14", CLANG14), ("clang22", CLANG22)):
        yield Recipe(f"{tag}-bb-sections", cxx, "-fbasic-block-sections=all", LLD)
    # Firmware begins at 0, where dead code is put too; a kernel lies where addresses are negative.
    yield Recipe("gcc-code-at-zero", "gcc", "-fno-pie", f"{NO_LIBC} -Wl,-Ttext=0",
                 sources=C_SOURCES)
    yield Recipe("gcc-kernel-addresses", "gcc", "-fno-pie -mcmodel=kernel",
                 f"{NO_LIBC} -Wl,-Ttext=0xffffffff81000000", sources=C_SOURCES)


def link_time_optimization():
    lto = "-flto -DLTO"
    yield Recipe("gcc-lto", GCC, lto)
    yield Recipe("gcc-lto-dwarf4", GCC, f"{lto} -gdwarf-4")
    yield Recipe("gcc-lto-dwarf2", GCC, f"{lto} -gdwarf-2")
    yield Recipe("gcc-lto-fat-objects", GCC, f"{lto} -ffat-lto-objects")
    yield Recipe("gcc-lto-partitions", GCC, f"{lto} -flto-partition=max")
    yield Recipe("gcc-lto-mold", GCC, lto, LINKERS["mold"])
    for kind in ("full", "thin"):
        yield Recipe(f"clang14-lto-{kind}", CLANG14, f"-flto={kind} -DLTO", LLD)
        yield Recipe(f"clang22-lto-{kind}", CLANG22, f"-flto={kind} -DLTO", LLD)
        yield Recipe(f"clang22-lto-{kind}-dwo", CLANG22, f"-flto={kind} -DLTO -gsplit-dwarf", LLD)


def packaging():
    def dwz(name, flags=""):
        return f"cp prog other && dwz {flags} -m common.dwz -M {name} prog other"

    for tag, cxx in (("gcc", GCC), ("clang22", CLANG22)):
        yield Recipe(f"{tag}-zlib", cxx, "-gz=zlib")
        yield Recipe(f"{tag}-debuglink", cxx, then=f"{SPLIT_OFF} && {LINK_BACK}")
        yield Recipe(f"{tag}-prefix-map", cxx, f"-fdebug-prefix-map={MATRIX}=/mapped",
                     source_folder="/mapped")
        yield Recipe(f"{tag}-minidebuginfo", cxx, has_dwarf=False,
                     then="objcopy --only-keep-debug prog mini && objcopy -g -R .comment mini && "
                     "strip prog && xz mini && objcopy --add-section .gnu_debugdata=mini.xz prog")
    yield Recipe("gcc-debuglink-by-checksum", GCC, link="-Wl,--build-id=none",
                 then=f"{SPLIT_OFF} && {LINK_BACK}")
    yield Recipe("gcc-eu-strip", GCC, then="eu-strip -f prog.debug prog")
    yield Recipe("gcc-zlib-gnu", GCC, "-gz=zlib-gnu")
    yield Recipe("gcc-zstd", GCC, link="-Wl,--compress-debug-sections=zstd")
    yield Recipe("clang22-zstd", CLANG22, "-gz=zstd", LLD)
    yield Recipe("gcc-symtab-only", GCC, "-g0", has_dwarf=False)
    yield Recipe("gcc-dwz", GCC, then="dwz prog")
    yield Recipe("clang22-dwz4", CLANG22, "-gdwarf-4", then="dwz prog")
    yield Recipe("gcc-dwz-multi-absolute", GCC, then=dwz("$PWD/common.dwz"))
    yield Recipe("gcc-dwz-multi-relative", GCC, then=dwz("common.dwz"))
    yield Recipe("gcc-dwz-multi-debug-sup", GCC, then=dwz("$PWD/common.dwz", "-5"))
    yield Recipe("gcc-as-distributions-do", GCC, "-flto -DLTO",
                 then=f"{dwz('common.dwz')} && {SPLIT_OFF} && "
                 f"objcopy --compress-debug-sections prog.debug && {LINK_BACK}")


def relocatable_objects():
    for tag, cxx in (("gcc", GCC), ("clang22", CLANG22)):
        yield Recipe(f"{tag}-object", cxx, output="a.o")
        yield Recipe(f"{tag}-object-sections", cxx, SECTIONS, output="b.o")
        yield Recipe(f"{tag}-object-zlib", cxx, "-gz", output="b.o")
        yield Recipe(f"{tag}-object-dwo", cxx, "-gsplit-dwarf", output="b.o")
        yield Recipe(f"{tag}-ld-r", cxx, then="ld -r a.o b.o main.o -o all.o", output="all.o")
    module = dict(compiler="gcc", flags="-fno-pie -mcmodel=kernel", link="-r -Wl,--build-id",
                  sources=("c/lib.c", "c/module.c"))
    yield Recipe("gcc-kernel-module", **module)
    yield Recipe("gcc-kernel-module-debuglink", **module,
                 then=f"objcopy --only-keep-debug prog prog.debug && strip -g prog && {LINK_BACK}")


def other_machines():
    aarch64, arm = "aarch64-linux-gnu-g++", "arm-linux-gnueabihf-g++"
    yield Recipe("aarch64-gcc", aarch64)
    yield Recipe("aarch64-gcc-gc", aarch64, SECTIONS, "-Wl,--gc-sections")
    yield Recipe("aarch64-gcc-object", aarch64, output="a.o")
    yield Recipe("aarch64-clang22", CLANG22, "--target=aarch64-linux-gnu", LLD)
    yield Recipe("arm-gcc-thumb", arm, "-mthumb")
    yield Recipe("arm-gcc-a32", arm, "-marm")
    yield Recipe("arm-gcc-gc", arm, SECTIONS, "-Wl,--gc-sections")
    yield Recipe("arm-gcc-object", arm, output="a.o")
    yield Recipe("i386-gcc", GCC, "-m32", NO_LIBC)
    yield Recipe("i386-gcc-object", GCC, "-m32", NO_LIBC, output="a.o")
    for machine in ("s390x", "riscv64"):
        gcc = f"{machine}-linux-gnu-gcc"
        yield Recipe(f"{machine}-gcc", gcc, link=NO_LIBC, sources=C_SOURCES)
        yield Recipe(f"{machine}-gcc-object", gcc, link=NO_LIBC, sources=C_SOURCES, output="lib.o")
    yield Recipe("s390x-gcc-dwo5", "s390x-linux-gnu-gcc", "-gsplit-dwarf", NO_LIBC,
                 sources=C_SOURCES)
    for machine in ("s390x", "riscv32", "riscv64", "powerpc", "powerpc64le", "mips", "mips64el",
                    "loongarch64", "armeb"):
        target = f"--target={machine}-linux-gnu"
        yield Recipe(f"{machine}-clang22", CLANG22, target, f"{LLD} {NO_LIBC}")
        yield Recipe(f"{machine}-clang22-object", CLANG22, target, f"{LLD} {NO_LIBC}", output="b.o")
    mingw = "x86_64-w64-mingw32-g++"
    yield Recipe("mingw-pe", mingw, output="prog.exe")
    yield Recipe("mingw-pe-dwarf4", mingw, "-gdwarf-4", output="prog.exe")
    yield Recipe("mingw-pe-coff-symbols", mingw, "-g0", output="prog.exe", has_dwarf=False)
    yield Recipe("mingw-pe-debuglink", mingw, output="prog.exe",
                 then=f"{SPLIT_OFF} && {LINK_BACK}".replace("debug prog", "debug prog.exe")
                 .replace("strip prog", "strip prog.exe"))


def other_languages():
    source = MATRIX / "other/probes"
    rustc = f"/usr/bin/rustc -O -g {source}.rs -o prog"
    yield Recipe("rust-legacy", then=rustc)
    yield Recipe("rust-v0", then=f"{rustc} -C symbol-mangling-version=v0")
    yield Recipe("rust-symtab-only", then=f"{rustc} -C strip=debuginfo", has_dwarf=False)
    yield Recipe("fortran", then=f"gfortran -O2 -g -shared -fPIC {source}.f90 -o prog")
    yield Recipe("go", then=f"GOCACHE=$PWD/go GOPROXY=off /usr/bin/go build -o prog {source}.go")


RECIPES = {recipe.name: recipe
           for family in (dwarf_versions, split_dwarf, linking, link_time_optimization, packaging,
                          relocatable_objects, other_machines, other_languages)
           for recipe in family()}
