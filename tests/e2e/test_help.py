"""--help and --version, and the completion that bash and zsh make of them."""
import os
import pty
import re
import select
import shlex
import subprocess
from pathlib import Path

import pytest
from crashing import ROOT
from harness import sh


def commands():
    return re.findall(r"^  (\S+)", sh("spoor --help").split("Commands:")[1].split("\n\n")[0], re.M)


def options_of(command):
    rows = re.findall(r"^ +(-.*?)(?:  |$)", sh(f"spoor {command} --help"), re.M)
    return set(re.findall(r"(?<![\w-])--?[a-zA-Z][\w-]*", " ".join(rows)))


def test_the_version():
    version = re.search(r"project\(spoor VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
    assert sh("spoor --version") == f"spoor {version}\n"


def test_each_command_has_examples_that_use_its_own_options():
    assert {"run", "group", "addr2line"} < set(commands())
    assert "\nExamples:\n  spoor " in sh("spoor --help")
    for command in commands():
        text = sh(f"spoor help {command}")
        assert text == sh(f"spoor {command} --help")
        examples = re.findall(rf"spoor {command}\b(.*?)(?: -- |[|&]|$)",
                              text.split("\nExamples:\n")[1], re.M)
        assert examples
        assert set(re.findall(r" (--[\w-]+)", "".join(examples))) <= options_of(command)


def bash_offers(line):
    words = line.split(" ")
    return set(sh(f"source {ROOT}/share/completion/spoor.bash; COMP_WORDS=({shlex.join(words)});"
                  f" COMP_CWORD={len(words) - 1}; _spoor spoor '{words[-1]}';"
                  ' echo "${COMPREPLY[@]}"').split())


def test_bash_completion():
    Path("symbols").mkdir()
    Path("sybil").touch()
    assert bash_offers("spoor ") == {*commands(), "--help", "--version"}
    for command in commands():
        assert bash_offers(f"spoor {command} -") == options_of(command)
    assert bash_offers("spoor group --debug-dir sy") == {"symbols"}
    assert bash_offers("spoor addr2line --sysroot = sy") == {"symbols"}
    assert bash_offers("spoor run -o out --hi") == {"--hits"}
    assert "spoor" in bash_offers("spoor run -- spoo")
    assert bash_offers("spoor run make --hi") == set()


@pytest.fixture
def zsh():
    """Types a line and a tab into a real shell, and returns the line as it is then."""
    Path("_spoor").write_text((ROOT / "share/completion/spoor.zsh").read_text())
    Path(".zshrc").write_text("""fpath=($PWD $fpath); autoload compinit; compinit -u -D; bindkey -e
        show() { print -r -- "<<$BUFFER>>"; BUFFER= }; zle -N show; bindkey '^T' show; PS1=ready""")
    terminal, its_end = pty.openpty()

    def read_until(pattern):
        screen = b""
        while not (match := re.search(pattern, screen, re.S)):
            assert select.select([terminal], [], [], 30)[0], screen
            screen += os.read(terminal, 4096)
        return match

    def complete(line):
        os.write(terminal, f"{line}\t\x14".encode())
        return read_until(rb"<<(.*)>>")[1].decode()

    with subprocess.Popen(["zsh", "-di"], stdin=its_end, stdout=its_end, stderr=its_end,
                          env={**os.environ, "ZDOTDIR": os.getcwd(), "TERM": "vt100"},
                          start_new_session=True) as shell:
        try:
            read_until(rb"ready.*\x1b\[\?2004h")
            yield complete
        finally:
            shell.kill()
            os.close(terminal)
            os.close(its_end)


def test_zsh_completion(zsh):
    Path("symbols").mkdir()
    Path("sybil").touch()
    assert zsh("spoor gr") == "spoor group "
    assert zsh("spoor group --fo") == "spoor group --folded "
    assert zsh("spoor group --html syb") == "spoor group --html sybil "
    assert zsh("spoor resolve --debug-dir a --debug-dir sy").endswith(" --debug-dir symbols/")
    assert zsh("spoor llvm-symbolizer --no-inl") == "spoor llvm-symbolizer --no-inlines "
    assert zsh("spoor addr2line --sysr") == "spoor addr2line --sysroot="
    assert zsh("spoor run --hits 3 -- addr2l") == "spoor run --hits 3 -- addr2line "
    assert zsh("spoor stack syb") == "spoor stack sybil "
