"""Drives the terminal browser in tmux."""

import os
import re
import shlex
import tempfile
import time

import pytest
from harness import TOOL, hotheap, run
from symbols import shop


class Terminal:
    def __init__(self, directory):
        self.env = {"TMUX_TMPDIR": directory, "LC_ALL": "C.UTF-8"}

    def tmux(self, *words, status=0):
        return run("tmux", "-L", f"hotheap{os.getpid()}", "-f", "/dev/null", *words, env=self.env,
                   status=status).stdout

    def start(self, *arguments, stdin="/dev/null"):
        command = shlex.join(map(str, ["env", "LC_ALL=C", TOOL, "tui", *arguments]))
        self.tmux("new-session", "-d", "-x", 80, "-y", 24, "sh", "-c",
                  f"{command} < {shlex.quote(str(stdin))}; echo status $?; read line")
        self.wait("q quit")

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def wait(self, *wanted, gone=None):
        """Returns the screen, with runs of spaces squeezed, once it matches every pattern."""
        deadline, screen = time.monotonic() + 30, ""
        while time.monotonic() < deadline and not re.search(r"(?m)^status \d", screen):
            screen = re.sub(r"(?m)^ +", "", re.sub(" +", " ", self.tmux("capture-pane", "-p")))
            if (all(re.search(pattern, screen, re.MULTILINE) for pattern in wanted)
                    and not (gone and gone in screen)):
                return screen
            time.sleep(0.03)
        raise AssertionError(f"no {wanted} in:\n{screen}")

    def wait_for_rows(self, *rows):
        """The table starts with these."""
        self.wait(r"\A(.*\n){3}" + re.escape("\n".join(rows) + "\n"))


@pytest.fixture
def terminal():
    with tempfile.TemporaryDirectory(dir="/tmp") as directory:  # a socket's path must be short
        terminal = Terminal(directory)
        yield terminal
        terminal.tmux("kill-server", status=None)


@pytest.fixture(scope="module")
def dumps(tmp_path_factory):
    program = shop.build(tmp_path_factory.mktemp("tui") / "shop")
    return shop.profile(program, name="old"), shop.profile(program, 2, name="new")


WRAP_ITEM = "600 B 57.1% 600 B 57.1% + wrap_item"
TAKE_ORDER = "900 B 85.7% 300 B 28.6% + take_order"
RESTOCK = "150 B 14.3% 150 B 14.3% + restock"


def test_unfolding_callers_and_callees(terminal, dumps):
    terminal.start("--show-from=^main$", dumps[0])
    terminal.wait("Live bytes: 1.03 KiB")
    terminal.wait_for_rows(WRAP_ITEM, TAKE_ORDER, RESTOCK)
    terminal.press("Enter")
    terminal.wait_for_rows(WRAP_ITEM.replace("+", "-"), "600 B 57.1% pack_box",
                           "600 B 57.1% take_order", "600 B 57.1% main", TAKE_ORDER)
    terminal.press("Down", "Down", "Left", "Left")
    terminal.wait_for_rows(WRAP_ITEM, TAKE_ORDER)
    terminal.press("s", "c", "+")
    terminal.wait_for_rows("1.03 KiB 100.0% 0 0.0% - main", TAKE_ORDER,
                           "150 B 14.3% 50 B 4.8% + restock", TAKE_ORDER)
    terminal.press("E")
    terminal.wait(r"- take_order\n.*pack_box\n600 B 57.1% 600 B 57.1% wrap_item\n.*- restock")
    terminal.press("q")
    terminal.wait("status 0")


def test_search_then_annotate(terminal, dumps):
    terminal.start(dumps[0])
    terminal.press("/", "ORDEX", "BSpace", "Enter")
    terminal.wait_for_rows(TAKE_ORDER, "")
    terminal.press("a")
    terminal.wait("take_order: 300 B self, 900 B with children",
                  rf"^300 B 300 B 33.3% {shop.line_of('receipt')} kept = malloc\(300\)")
    terminal.press("a")
    terminal.wait(r"^600 B 600 B 66.7% \w+: .*<malloc@plt>", r"shop.c:\d+ in wrap_item")
    terminal.press("q", "Escape")
    terminal.wait_for_rows(WRAP_ITEM, TAKE_ORDER)


def test_values_groupings_and_help(terminal, dumps):
    terminal.start("-", stdin=dumps[0])
    terminal.press("v")
    terminal.wait("Live objects: 5")
    terminal.wait_for_rows("3 60.0% 3 60.0% + restock")
    terminal.press("b")
    terminal.wait(rf"^3 60.0% 3 60.0% \+ restock.*shop.c:{shop.line_of('shelf')}")
    terminal.press("?")
    terminal.wait("Sort by self, children or name")
    terminal.press("q")
    terminal.wait("q quit")


def test_diff(terminal, dumps):
    terminal.start("--base", *dumps)
    terminal.wait("1.03 KiB → 1.90 KiB", gone="restock")
    terminal.wait_for_rows("+600 B +57.1% +600 B +57.1% + wrap_item")
    terminal.press("d")
    terminal.wait_for_rows("1.17 KiB 61.5% 1.17 KiB 61.5% + wrap_item")


def test_odd_names_scrolling_and_resizing(terminal, tmp_path):
    stacks = ["main;\x1b[2Jclear 9000", "main;" + "計算" * 100 + " 8000"]
    stacks += [f"main;f{number} {number}" for number in range(1, 100)]
    (tmp_path / "folded").write_text("\n".join(stacks) + "\n")
    terminal.start(tmp_path / "folded")
    terminal.wait(r"\\x1b\[2Jclear\n8,000 .*計算.*\n99 .* f99$")
    terminal.press("End")
    terminal.wait(r" f1\n.* main\n.*q quit", gone="f99")
    terminal.tmux("resize-window", "-x", 3, "-y", 2)
    terminal.press("a", "q", "Enter", "Enter", "Home")
    terminal.tmux("resize-window", "-x", 120, "-y", 110)
    terminal.wait("module", " f99$", " f1$")


def test_without_a_terminal(dumps):
    assert "needs a terminal" in hotheap("tui", dumps[0], status=1).stderr
