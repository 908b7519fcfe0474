"""`spoor llvm-symbolizer` prints what LLVM's own does, byte for byte, and what the source says."""
import json
import re
import subprocess

import pytest

from harness import PROGRAMS, address_of, marked_line, run, sh

pytestmark = pytest.mark.sanitized

SOURCE = PROGRAMS / "variables.cpp"
STYLES = ["", "--output-style=GNU", "--output-style=JSON"]


@pytest.fixture(scope="module")
def prog(tmp_path_factory):
    path = tmp_path_factory.mktemp("variables") / "prog"
    sh(f"cd {PROGRAMS} && clang++-22 -O1 -g variables.cpp -o {path}")
    return path


def every_address_in(binary, function):
    start, size = re.search(rf"^(\w+) (\w+) T {function}$", sh(f"nm -S {binary}"), re.M).groups()
    return [f"{int(start, 16) + offset:#x}" for offset in range(int(size, 16))]


def compare(flags, requests=""):
    ours = sh(f"spoor llvm-symbolizer {flags}", requests)
    theirs = sh(f"llvm-symbolizer-22 --no-debuginfod {flags}", requests)
    assert ours and ours == theirs


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("flags", [
    "", "-a", "-pa", "-s", "-fiC", "--relativenames", "--no-demangle", "-demangle=false --inlining",
    "--functions=none", "-f=short", "--verbose", "--adjust-vma=0x10 -a",
    "--skip-line-zero --print-source-context-lines=4", "--default-arch=x86_64 --cache-size=1",
])
def test_code(prog, style, flags):
    addresses = every_address_in(prog, "sell")[16:] + [hex(address_of(prog, "_start") + 16), "0x11"]
    compare(f"{style} {flags} -e {prog}", "\n".join(addresses) + "\n")


@pytest.mark.parametrize("style", STYLES)
def test_code_at_the_address_of_a_variable(prog, style):
    variables = re.findall(r"^(\w+) \w+ [BbDd] [^c]", sh(f"nm -S {prog}"), re.M)
    compare(f"{style} --untag-addresses -e {prog}", "".join(f"0x{each}\n" for each in variables))


@pytest.mark.parametrize("flags", ["--no-inlines", "--inlining=false --output-style=GNU"])
def test_one_frame_for_a_chain(prog, flags):
    compare(f"{flags} --obj={prog}", "\n".join(every_address_in(prog, "sell")) + "\n")


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("flags", ["", "-p -a"])
def test_requests_of_every_form(prog, style, flags):
    main, stock = address_of(prog, "main"), address_of(prog, "_ZN4shop5stockE")
    sh(f"cp {prog} 'a copy'")
    compare(f"{style} {flags}", f"""{prog} {main:#x}
CODE "a copy" {main}
CODE FILE:'a copy' 0{main:o} ignored
DATA {prog} {stock + 31:#x}
DATA {prog} 0x1
FRAME {prog} 0x1
absent 0x10

{prog}
{prog} 12zz
{prog} main
{prog} absent
""")


@pytest.mark.parametrize("style", [*STYLES, "--output-style=JSON -p"])
def test_requests_as_arguments(prog, style):
    main = address_of(prog, "main")
    compare(f"{style} -e={prog} {main:#x} 'FRAME {main:#x}' 'DATA {main:#x}'")


@pytest.mark.parametrize("build", [
    "clang++-22 -O0", "clang++-22 -O2", "clang++-22 -O2 -gdwarf-4", "clang++-22 -O2 -gsplit-dwarf",
    "clang++-22 -O2 -gsplit-dwarf -gdwarf-4", "g++ -O0", "g++ -O2", "g++ -O2 -gdwarf-4",
    "g++ -O2 -flto",
])
def test_variables(build):
    sh(f"{build} -g {SOURCE} -o prog")
    function = re.search(r"^(\w+) [tT] sell", sh("nm prog"), re.M)[1]
    reply = json.loads(sh(f"spoor llvm-symbolizer --output-style=JSON 'FRAME prog 0x{function}'"))
    frame = {local["Name"]: local for local in reply[0]["Frame"]}
    assert {name: (local["FunctionName"], int(local["Size"], 16))
            for name, local in frame.items()} == {
        "count": ("sell", 4), "item": ("sell", 12), "calls": ("sell", 4), "total": ("sell", 8),
        "method": ("sell", 16), "change": ("sell", 2), "width": ("wrap", 4), "paper": ("wrap", 15)}
    assert frame["paper"]["DeclLine"] == marked_line("variables.cpp", "paper")
    assert "FrameOffset" in frame["paper"]

    sold = address_of("prog", "_ZN4shopL4soldE")
    assert sh(f"spoor llvm-symbolizer 'DATA prog {sold + 7}'").splitlines() == [
        "shop::sold", f"{sold} 8", f"{SOURCE}:{marked_line('variables.cpp', 'sold')}", ""]
    if build.startswith("clang") and "split" not in build:  # LLVM's finds none in a .dwo file.
        compare("", f"FRAME prog 0x{function}\nDATA prog {sold}\n")


def test_tags_of_hwasan():
    sh(f"clang++-22 --target=aarch64-linux-gnu -fsanitize=hwaddress -O1 -g -fPIC -c {SOURCE} && "
       "ld.lld-22 -shared variables.o -o prog")
    stock = address_of("prog", "_ZN4shop5stockE") & (1 << 56) - 1
    compare("", f"DATA prog {stock}\n")
    request = f"--output-style=JSON 'FRAME prog {address_of('prog', 'sell')}'"
    ours, theirs = (re.findall(r'"TagOffset":"(\w*)"', sh(f"{tool} {request}"))
                    for tool in ("spoor llvm-symbolizer", "llvm-symbolizer-22"))
    assert ours == theirs and len(set(ours)) > 3


def test_a_binary_is_found_by_its_build_id(prog):
    build_id = re.search(r"Build ID: (\w+)", sh(f"readelf -n {prog}"))[1]
    main = address_of(prog, "main")
    command = f"spoor llvm-symbolizer --debug-file-directory={prog.parent}"
    assert sh(f"{command} --build-id={build_id} {main}").startswith("main\n")
    assert sh(command, f"CODE BUILDID:{build_id} {main}\n").startswith("main\n")


def test_a_package_is_found_by_its_option():
    sh(f"clang++-22 -O1 -g -gsplit-dwarf {SOURCE} -o prog && llvm-dwp-22 *.dwo -o all && rm *.dwo")
    addresses = "\n".join(every_address_in("prog", "sell"))
    assert "wrap" in sh("spoor llvm-symbolizer --dwp=all -e prog", addresses)
    assert "wrap" not in sh("spoor llvm-symbolizer -e prog", addresses)


def test_addresses_from_the_base_of_a_windows_image():
    sh(f"x86_64-w64-mingw32-g++ -g {SOURCE} -o prog.exe")
    offset = address_of("prog.exe", "sell") - 0x140000000
    assert sh(f"spoor llvm-symbolizer --relative-address -e prog.exe {offset}").startswith("sell\n")


def test_options_from_the_environment(prog):
    answer = sh(f"LLVM_SYMBOLIZER_OPTS='-ps' spoor llvm-symbolizer -e {prog} main")
    assert answer.startswith("main at variables.cpp:")


def test_each_line_is_answered_before_the_next_is_sent(prog):
    with subprocess.Popen(["spoor", "llvm-symbolizer", "--output-style=JSON"], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for kind, key in (("CODE", "Symbol"), ("DATA", "Data"), ("FRAME", "Frame")):
            print(kind, prog, address_of(prog, "main"), file=process.stdin, flush=True)
            assert key in json.loads(process.stdout.readline())


@pytest.mark.parametrize("arguments, status, complaint", [
    ("-e absent 0x1", 1, "absent: cannot open"),
    ("--build-id=xyz 0x1", 1, "xyz: is not a build id"),
    ("'absent 0x1'", 0, "absent: cannot open"),
    ("'\"absent 0x1'", 0, "quotation"),
    ("--output-style=XML", 2, "LLVM, GNU or JSON"),
    ("--adjust-vma=much", 2, "a number"),
    ("--filter-markup", 2, "is not an option"),
])
def test_bad_input_is_named(arguments, status, complaint):
    done = run(f"spoor llvm-symbolizer {arguments}")
    assert done.returncode == status and complaint in done.stderr
