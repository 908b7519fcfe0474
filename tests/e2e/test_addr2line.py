"""spoor addr2line takes GNU's flags, and prints in its forms."""
import subprocess
from pathlib import Path

import pytest
from harness import PREFIX, address_of, run, sh
from symbolizing import LTO, build_lto

pytestmark = pytest.mark.sanitized


def test_every_form_of_output():
    store, ((_, _, inner), (_, _, outer)) = build_lto()
    for flags, expected in {
        "": f"{LTO}:{inner}\n??:0\n",
        "-s": f"lto.c:{inner}\n??:0\n",
        "-sf": f"store\nlto.c:{inner}\n??\n??:0\n",
        "-si": f"lto.c:{inner}\nlto.c:{outer}\n??:0\n",
        "-sa": f"{store:#018x}\nlto.c:{inner}\n0x00000000ffffff00\n??:0\n",
        "-spi": f"lto.c:{inner}\n (inlined by) lto.c:{outer}\n??:0\n",
        "--base --pretty-print --inl --functions --addresses -Rr -b elf64-x86-64":
            f"{store:#018x}: store at lto.c:{inner}\n (inlined by) update at lto.c:{outer}\n"
            "0x00000000ffffff00: ?? ??:0\n",
    }.items():
        arguments = f"{store:x} {flags} --exe=prog ffffff00"
        assert sh(f"spoor addr2line {arguments}") == expected == sh(f"addr2line {arguments}")


def test_names_are_demangled_only_when_asked():
    Path("a.cpp").write_text("namespace ns { int f(int x) { return x; } }\nint main() {}\n")
    sh("g++ a.cpp")
    for flags, name in {"": "_ZN2ns1fEi", "-C": "ns::f(int)", "--demangle=gnu-v3": "ns::f(int)",
                        "--demangle=none": "_ZN2ns1fEi"}.items():
        assert sh(f"spoor addr2line -f {flags} _ZN2ns1fEi+1") == f"{name}\n??:?\n"


def test_an_address_in_a_variable_and_one_with_a_tail():
    Path("a.c").write_text("long table[4];\nstatic int count;\nint main() { return count; }\n")
    sh("gcc -g a.c")
    table, count, main = (address_of("a.out", name) for name in ("table", "count", "main"))
    assert sh("spoor addr2line -fps", f"{table + 9:x}\n{count:x}\n{main:#x},7\n") == (
        "table at a.c:1\ncount at a.c:2\nmain at a.c:3\n")


def test_options_from_a_file_and_under_another_name():
    build_lto(name="'my prog'")
    Path("options").write_text("-f\n-e 'my prog'\n")
    Path("x86_64-linux-gnu-addr2line").symlink_to(PREFIX / "bin/spoor")
    assert sh("./x86_64-linux-gnu-addr2line @options serve").startswith("serve\n")
    Path("loop").write_text("@loop")
    for arguments in ("@loop", "--no-such-option", "-e"):
        done = run(f"spoor addr2line {arguments}")
        assert done.returncode == 2 and arguments in done.stderr


def test_offsets_in_the_sections_of_an_object_file():
    sh(f"gcc -O2 -g -ffunction-sections -c {LTO}")
    assert sh("spoor addr2line -f -j .text.serve -e lto.o 1 1000").split()[::2] == ["serve", "??"]
    assert sh("spoor addr2line -af -e lto.o serve+2").split()[:2] == [f"{2:#018x}", "serve"]
    done = run("spoor addr2line -j .absent -e lto.o 0")
    assert (done.returncode, done.stderr) == (1, "spoor: lto.o: cannot find section .absent\n")


def test_a_client_gets_one_answer_for_each_line_at_once():
    build_lto()
    with subprocess.Popen(["timeout", "30", "spoor", "addr2line", "-fe", "prog"], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as tool:
        serve = address_of("prog", "serve")
        for line, name in ((f"{serve:x}", "serve"), (",", "??"), ("", "??"), ("nonsense", "??"),
                           ("0xffffffffffffffff", "??"), (f"{serve:#x} (a remark)", "serve")):
            print(line, file=tool.stdin, flush=True)
            assert tool.stdout.readline() == f"{name}\n"
            tool.stdout.readline()


def test_many_answers_keep_their_order():
    build_lto()
    names = ["serve", "main", "main"] * 7000
    table = {name: address_of("prog", name) for name in set(names)}
    printed = sh("spoor addr2line -fe prog", "".join(f"{table[name]:x}\n" for name in names))
    assert printed.splitlines()[::2] == names


def test_a_name_cannot_forge_a_line_or_steer_the_terminal():
    sh(f"gcc -O2 {LTO} -o prog")
    serve = address_of("prog", "serve")
    subprocess.run(["objcopy", "--redefine-sym", "serve=a\nb\x1b[2J", "prog"], check=True)
    assert sh(f"spoor addr2line -fe prog {serve:x}") == "a\\x0ab\\x1b[2J\n??:?\n"


def test_a_full_disk_is_an_error():
    build_lto()
    done = run("spoor addr2line -e prog main >/dev/full")
    assert done.returncode == 1 and "No space left on device" in done.stderr
