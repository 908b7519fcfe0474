"""Programs that Debian lacks, fetched from conda-forge into build/downloads for `full` tests."""
import fcntl
import shutil

from harness import PROGRAMS, sh

DOWNLOADS = PROGRAMS.parents[2] / "build/downloads"


def conda_package(folder, specification, options=""):
    """The prefix that holds the package. It is fetched once, for all of pytest's workers."""
    prefix = DOWNLOADS / folder
    DOWNLOADS.mkdir(parents=True, exist_ok=True)
    with open(DOWNLOADS / f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not any(prefix.glob("conda-meta/*.json")):
            assert shutil.which("micromamba"), f"fetching {specification} takes micromamba"
            sh(f"micromamba create -yq -p {prefix} -c conda-forge {options} '{specification}'",
               timeout=1800)
    return prefix
