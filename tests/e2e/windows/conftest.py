import os

import pytest
from crashing import built
from harness import PREFIX
from wine import CXX, SOURCES, flags


@pytest.fixture(scope="session")
def programs(tmp_path_factory):
    """The build, installed, and programs linked with it. The plugins ask for the program's own
    address, so they are always relocated."""
    assert "WINEPREFIX" in os.environ, "run these through with_wine of scripts/cross.sh"
    plugin = f"{CXX} -O2 -g -shared -static -Wl,--image-base=0x140000000 {SOURCES}/plugin.cpp"
    return built(tmp_path_factory, "windows", " && ".join([
        f"cmake --install {PREFIX} --prefix installed",
        f"{CXX} -O2 -g -c {SOURCES}/crashes.cpp -Iinstalled/include",
        f"{CXX} -static crashes.o -o crashes.exe {flags('.', '--static spoor')}",
        f"{plugin} -o plugin.dll", f"{plugin} -DFRAME_SIZE=320 -o other.dll"]))


@pytest.fixture(autouse=True)
def beside_programs(isolated, programs, tmp_path, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    for name in ("crashes.exe", "plugin.dll", "other.dll", "installed/bin/spoor.exe"):
        os.link(programs / name, tmp_path / os.path.basename(name))
