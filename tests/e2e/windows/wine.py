"""What the tests of the Windows build share. SPOOR_PREFIX is that build."""
from harness import PREFIX, PROGRAMS

TRIPLET = "x86_64-w64-mingw32"
CXX = f"{TRIPLET}-g++-win32"
SOURCES = PROGRAMS / "windows"
NATIVE_SPOOR = PREFIX.parent / "release/bin/spoor"
PLUGIN_CHAIN = ["plugin_fault", "plugin_entry"]


def flags(programs, request):
    return (f"$(PKG_CONFIG_LIBDIR={programs}/installed/lib/pkgconfig "
            f"pkg-config --cflags --libs {request})")
