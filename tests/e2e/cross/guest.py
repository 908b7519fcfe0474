"""Running commands under a real Arm kernel, which has the ptrace and cores that qemu-user lacks.

It is Debian's for AArch64, which runs 32-bit programs too. The guest has no disk and no network.
"""
import os
import shutil
import subprocess
from pathlib import Path

from harness import PREFIX, sh

TRIPLET = os.environ["SPOOR_TRIPLET"]
SYSROOTS = PREFIX.parent / "sysroots"
START = """#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t devtmpfs dev /dev
export PATH=/bin SPOOR_CACHE=off SPOOR_FORMAT=json
cd /work
for script in /scripts/*; do
  timeout 120 sh $script >/out/${script##*/}.out 2>/out/${script##*/}.err
  echo $? >/out/${script##*/}.status
done
echo BEGIN; tar cz -C /out . | base64; echo END
poweroff -f
"""


def in_guest(folder, scripts):
    """How each script ended, by its name. They run in a copy of the folder."""
    root = Path("guest")
    shutil.copytree(folder, root / "work", ignore=shutil.ignore_patterns(root.name))
    for name in ("bin", "lib/spoor", "proc", "dev", "tmp", "out", "scripts"):
        (root / name).mkdir(parents=True)
    for name, text in scripts.items():
        (root / "scripts" / name).write_text(text)
    (root / "init").write_text(START)
    sh(f"""set -e; cd {root}; chmod +x init
           cp {SYSROOTS}/guest/bin/busybox {PREFIX}/bin/spoor bin
           cp {PREFIX}/lib/libspoor-*.so lib
           cp -a /usr/{TRIPLET}/lib/{{ld-,lib[cm].,libgcc,libstdc}}*so* lib
           find . | cpio --quiet -o -H newc >../guest.cpio""")
    kernel = max((SYSROOTS / "guest/boot").glob("vmlinuz-*"))
    console = sh(f"""qemu-system-aarch64 -M virt -cpu max,pauth-impdef=on -smp 2 -m 1G -nic none \
        -display none -serial stdio -no-reboot -kernel {kernel} \
        -initrd guest.cpio -append 'console=ttyAMA0 loglevel=1 panic=-1'""", timeout=900)
    assert "\nEND" in console, console
    sh("mkdir out && base64 -di | tar xz -C out", console.split("BEGIN")[1].split("\nEND")[0])
    return {name: subprocess.CompletedProcess(
        text, int(Path(f"out/{name}.status").read_text()), Path(f"out/{name}.out").read_text(),
        Path(f"out/{name}.err").read_text()) for name, text in scripts.items()}
