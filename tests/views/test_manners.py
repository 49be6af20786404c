"""Help, mistakes, colour and pipes."""

import os
import pty
import re
import subprocess

import pytest
from harness import TOOL, hotheap
from views.made_up import folded


@pytest.fixture
def profile(tmp_path):
    return folded(tmp_path / "p", {"main;f": 3})


def test_every_command_has_help_with_examples():
    overview = hotheap("--help").stdout
    names = re.findall(r"^  (\w+) ", overview.split("Commands:")[1].split("\n\n")[0], re.M)
    assert {"top", "diff", "leaks", "graph"} <= set(names)
    for name in set(names) - {"pprof"}:
        text = hotheap(name, "--help").stdout
        assert text.startswith(f"Usage: hotheap {name} ") and "\nExamples:\n" in text
    assert re.fullmatch(r"hotheap \d+\.\d+\.\d+\n", hotheap("--version").stdout)


@pytest.mark.parametrize(
    "words, status, message",
    [
        ("dfif p", 2, "Did you mean 'diff'?"),
        ("Flamegraph p", 2, "Did you mean 'flame'?"),
        ("p", 2, "hotheap top p"),
        ("top", 2, "name a profile"),
        ("top --fcus=f p", 2, "hotheap top --help"),
        ("top --focus=( p", 2, "regular expression"),
        ("top --by=colour p", 2, "function, line"),
        ("top --address=12 p", 2, "not an address range"),
        ("top -n -3 p", 2, "0 for all"),
        ("top --normalize p", 2, "older profile"),
        ("top --value=cpu p", 1, "it has samples"),
        ("top missing", 1, "missing: No such file"),
        ("peek nothing p", 1, "matches 'nothing'"),
        ("graph -o a.bmp p", 2, "'bmp' is no picture format"),
        ("flame -o nowhere/a.svg p", 1, "cannot write nowhere/a.svg"),
        ("flame -o /dev/full p", 1, "No space left"),
    ],
)
def test_a_mistake_is_named(profile, words, status, message):
    result = hotheap(*words.split(), status=status, cwd=profile.parent)
    assert message in result.stderr and not result.stdout


def test_options_go_anywhere_and_end_at_two_dashes(tmp_path):
    folded(tmp_path / "-p", {"größe": 3, "other": 1})
    plain = {"LC_ALL": "C"}
    first = hotheap("top", "--focus", "größe", "--", "-p", cwd=tmp_path, env=plain).stdout
    assert hotheap("top", "./-p", "--focus=größe", cwd=tmp_path).stdout == first
    assert "größe" in first and "other" not in first


@pytest.mark.parametrize("no_color, coloured", [("", True), ("1", False)])
def test_colour_is_for_terminals(profile, no_color, coloured):
    screen, terminal = pty.openpty()
    env = {**os.environ, "TERM": "xterm", "NO_COLOR": no_color}
    subprocess.run([TOOL, "top", profile], stdout=terminal, env=env, check=True, timeout=60)
    assert (b"\x1b[" in os.read(screen, 4096)) == coloured
    assert "\x1b" not in hotheap("top", profile, env=env).stdout


def test_long_work_shows_progress():
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [TOOL, "top", "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=terminal,
        env={**os.environ, "TERM": "xterm"},
    ) as tool:
        seen = b""
        while b"] Reading" not in seen:
            seen += os.read(screen, 4096)
        assert b"main" in tool.communicate(b"main 1\n", timeout=60)[0]


@pytest.mark.parametrize("default_sigpipe", [True, False])
def test_a_closed_pipe_is_quiet(profile, default_sigpipe):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([TOOL, "top", profile], stdout=writer, stderr=subprocess.PIPE,
                            restore_signals=default_sigpipe, timeout=60)
    assert result.stderr == b""
