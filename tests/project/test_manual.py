"""The manual's commands work and its links lead somewhere.

The `sh` blocks of the README and of each how-to run in order in an empty directory, where ./app is
the example server. Other blocks cannot run here, so only their options are checked.
"""

import functools
import os
import re

import pytest

from harness import BUILD, LIBRARY, SOURCE, TOOL, hotheap, run

PAGES = [SOURCE / "README.md", SOURCE / "bench/README.md", *sorted(SOURCE.glob("docs/**/*.md"))]


def blocks(page, language):
    return re.findall(rf"^ *```(?:{language})\n(.*?)^ *```", page.read_text(), re.M | re.S)


def for_each(pages):
    return pytest.mark.parametrize("page", pages, ids=[str(page.relative_to(SOURCE))
                                                       for page in pages])


@for_each([page for page in [PAGES[0], *sorted(SOURCE.glob("docs/howto/*.md"))]
           if blocks(page, "sh")])
def test_commands_run(page, tmp_path):
    (tmp_path / "app").symlink_to(BUILD / "bin" / "leaky-server")
    env = {"PATH": f"{TOOL.parent}:{os.environ['PATH']}", "LD_LIBRARY_PATH": LIBRARY.parent}
    result = run("bash", "-exc", "".join(blocks(page, "sh")), cwd=tmp_path, env=env, input="")
    assert "cannot be preloaded" not in result.stderr


@functools.cache
def documented_options(command):
    return set(re.findall(r"(?<![\w-])--?[a-zA-Z][\w-]*", hotheap(command, "--help").stdout))


@for_each(PAGES)
def test_commands_and_options_exist(page):
    text = "".join(blocks(page, "sh|bash|console")).replace("\\\n", " ")
    lines = re.findall(r"^(?:\$ )?(?:sudo |\w+=\S+ )*hotheap ([a-z]+)([^|#;&\n]*)", text, re.M)
    for command, rest in lines:
        known = documented_options(command)
        if command != "pprof":  # which takes the old script's many spellings
            own_words = rest.partition(" -- ")[0]
            assert set(re.findall(r"(?<= )(--[a-z][\w-]*|-[a-zA-Z])", own_words)) <= known, rest


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", re.sub(r"```.*?```", "", page.read_text(), flags=re.S))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@for_each(PAGES)
def test_links_lead_to_files_and_headings(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)
