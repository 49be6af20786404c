"""`hotheap pprof` beside the Perl script."""

import os
import re

import pytest

from formats.samples import KNOWN, flat, saved
from harness import TOOL, hotheap, run

OWN_FUNCTIONS = re.compile(r"^Total|\b(main|serve|churn|spin|keep_\w+)$")


def own_lines(text):
    """The C library's functions have several names, and the two tools pick different ones."""
    return [line for line in text.splitlines() if OWN_FUNCTIONS.search(line)]


def pprof(*arguments, **options):
    return hotheap("pprof", *arguments, **options).stdout


@pytest.mark.parametrize("options, profile", [
    ("--text", "new.0001.heap"),
    ("-text -alloc_obj --focus serve", "new.0001.heap"),
    ("--alloc_space --show_bytes --cum --ignore=large", "new.0001.heap"),
    ("--text --no-auto-signal-frm", "cpu.prof"),
])
def test_text_is_the_scripts(peers, options, profile):
    arguments = [KNOWN, peers / profile, *options.split()]
    theirs = own_lines(run("google-pprof", *arguments).stdout)
    assert own_lines(pprof(*arguments)) == theirs and len(theirs) >= 3


@pytest.mark.parametrize("options", [[], ["--drop_negative"]])
def test_base_is_the_scripts(peers, tmp_path, options):
    # The script matches raw addresses, so the base must come from the same run.
    new = peers / "new.0001.heap"
    text = re.sub(r"(2097152|6291456) \[", "5 [", new.read_text())
    text = text.replace(" 2000000 [", " 3000000 [")
    arguments = ["--text", "--show_bytes", f"--base={saved(tmp_path / 'old', text)}", *options,
                 KNOWN, new]
    theirs = own_lines(run("google-pprof", *arguments).stdout)
    assert own_lines(pprof(*arguments)) == theirs and len(theirs) >= 3


def test_base_cancels_across_runs(peers):
    text = pprof("--text", "--show_bytes", "--base", peers / "old.0001.heap", KNOWN,
                 peers / "new.0001.heap")
    assert text.startswith("Total: 1500000 B\n 1500000 100.0% 100.0%  1500000 100.0% keep_small\n")


@pytest.mark.parametrize("name, mode, start", [
    ("pprof", "--gif", b"GIF8"), ("google-pprof", "--pdf", b"%PDF"),
    ("pprof", "--dot", b"digraph")])
def test_pictures_under_the_scripts_names(peers, tmp_path, name, mode, start):
    (tmp_path / name).symlink_to(TOOL)
    picture = run(tmp_path / name, mode, KNOWN, peers / "cpu.prof", text=False).stdout
    assert picture.startswith(start)


def test_other_outputs(peers, tmp_path):
    arguments = [KNOWN, peers / "new.0001.heap"]
    assert "main;serve;keep_small 2000000\n" in pprof("--collapsed", *arguments)
    assert "summary: 2503\n" in pprof("--callgrind", "--alloc_objects", *arguments)
    assert re.search(r"1\.91 MiB.*malloc\(1000\)", pprof("--list=keep_small", *arguments))
    assert re.search(r"1\.91 MiB.*malloc", pprof("--disasm", "keep_small", *arguments))
    assert re.search(r"keep_small known\.c:\d+$", pprof("--lines", *arguments), re.M)
    assert "2000000  keep_small\n         serve\n" in pprof("--stacks", *arguments)
    raw = saved(tmp_path / "raw", pprof("--raw", *arguments, text=False))
    assert flat(raw) == flat(*arguments)


def test_viewer_gets_the_picture(peers, tmp_path):
    saved(tmp_path / "evince", '#!/bin/sh\nhead -c 4 "$1"\n').chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "TMPDIR": tmp_path}
    assert pprof("--evince", KNOWN, peers / "cpu.prof", env=env) == "%PDF"


@pytest.mark.parametrize("profile", ["new.0001.heap", "new"])
def test_prompt_is_the_scripts(peers, tmp_path, profile):
    typed = f"top2\ntop1 -large\nnonsense\ncallgrind {tmp_path}/out\nquit\ntop\n"
    ours = hotheap("pprof", "--interactive", KNOWN, peers / profile, input=typed)
    assert "Unknown command" in ours.stderr and "keep_large" in (tmp_path / "out").read_text()
    theirs = run("google-pprof", "--interactive", KNOWN, peers / "new.0001.heap", input=typed)
    assert own_lines(ours.stdout) == own_lines(theirs.stdout)


@pytest.mark.parametrize("options, cause", [
    ("--text --pdf", "exclude each other"), ("--in", "ambiguous"), ("--nodecount=x", "a number"),
    ("--focus=(", "("), ("--contentions", "not supported"), ("--list", "needs a value")])
def test_mistakes(peers, options, cause):
    assert cause in hotheap("pprof", KNOWN, peers / "cpu.prof", *options.split(), status=2).stderr
