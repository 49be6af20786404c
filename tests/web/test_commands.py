"""report and web, as far as they go without a browser."""

import base64
import re
import stat
import zlib

import pytest

from harness import hotheap, preloaded, program
from views.made_up import folded


@pytest.fixture
def profile(tmp_path):
    return folded(tmp_path / "app.folded", {"main;work": 3})


def facts(page):
    return zlib.decompress(base64.b64decode(re.search('id="facts">([^<]*)', page)[1])).decode()


def test_source_is_embedded_only_on_request(tmp_path):
    preloaded(program("web_holder"), env={"HEAPPROFILE": tmp_path / "run"})
    assert "1 << 20" not in facts(hotheap("report", tmp_path / "run").stdout)
    assert "1 << 20" in facts(hotheap("report", "--source", tmp_path / "run").stdout)


def test_web_opens_the_same_page_from_a_private_directory(profile, tmp_path):
    shown = hotheap("web", profile, env={"BROWSER": "cat --", "TMPDIR": tmp_path})
    assert shown.stdout == hotheap("report", profile).stdout
    (page,) = tmp_path.glob("hotheap-*/report.html")
    assert str(page) in shown.stderr
    assert stat.S_IMODE(page.parent.stat().st_mode) == 0o700


@pytest.mark.parametrize("browser", ["false", "no-such-browser"])
def test_web_without_a_browser_leaves_the_page(profile, tmp_path, browser):
    failed = hotheap("web", profile, env={"BROWSER": browser, "TMPDIR": tmp_path}, status=1)
    assert "cannot start a browser" in failed.stderr
    assert len(list(tmp_path.glob("hotheap-*/report.html"))) == 1


@pytest.mark.parametrize(
    "words, status, message",
    [
        ([], 2, "name a profile"),
        (["missing"], 1, "missing"),
        (["--max-size", "0", "app.folded"], 2, "--max-size"),
        (["--value", "inuse_space", "app.folded"], 1, "it has samples"),
    ],
)
def test_a_mistake_keeps_the_old_page(profile, tmp_path, words, status, message):
    (tmp_path / "page.html").write_text("old")
    failed = hotheap("report", "-o", "page.html", *words, cwd=tmp_path, status=status)
    assert message in failed.stderr
    assert (tmp_path / "page.html").read_text() == "old"


def test_a_size_that_cannot_be_met_is_reported(profile):
    assert "even with the least detail" in hotheap("report", "--max-size", "0.01", profile).stderr
