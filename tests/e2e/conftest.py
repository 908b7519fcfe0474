import os
import resource

import pytest

pytest.register_assert_rewrite("harness")

from harness import PREFIX  # noqa: E402


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test has a folder and a cache of its own, no network, and `spoor` on its PATH."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{PREFIX}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("SPOOR_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("DEBUGINFOD_URLS", "")
    monkeypatch.setenv("LC_ALL", "C")
    for name in ("SPOOR_FORMAT", "SPOOR_OUTPUT", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
