"""graph and flame, and names that try to be something other than text."""

import re
from xml.etree import ElementTree

import pytest
from harness import hotheap, report, run
from views.made_up import Row, folded, heap_dump

SVG = "{http://www.w3.org/2000/svg}"
ODD_NAMES = [
    'say "hi" \\N\\l\\',
    "</text><script>alert(1)</script>",
    "a&b &lt ]]> --> {x|y}",
    "ns::Über::größe 名前",
]


@pytest.fixture
def pair(tmp_path):
    return (
        folded(tmp_path / "old", {"main;ns::grows": 100, "main;shrinks": 300, "main;same": 50}),
        folded(tmp_path / "new", {"main;ns::grows": 700, "main;shrinks": 100, "main;same": 50}),
    )


def channels(colour):
    return list(bytes.fromhex(colour[1:]))


def flame_boxes(svg):
    groups = ElementTree.fromstring(svg).find(f"{SVG}g")
    return {g[0].text.rpartition(" (")[0]: g[1].attrib for g in groups}


def graph_nodes(svg):
    nodes = [g for g in ElementTree.fromstring(svg).iter(f"{SVG}g") if g.get("class") == "node"]
    return {"".join(text.text for text in node.iter(f"{SVG}text")): node for node in nodes}


@pytest.mark.parametrize(
    "command, name, start",
    [("graph", "a.dot", b"digraph"), ("graph", "a.PNG", b"\x89PNG"), ("graph", "a.pdf", b"%PDF"),
     ("graph", "a.gif", b"GIF8"), ("graph", "a.ps", b"%!PS"), ("graph", "a b.svg", b"<?xml"),
     ("flame", "a.png", b"\x89PNG")],
)
def test_the_extension_picks_the_format(tmp_path, pair, command, name, start):
    hotheap(command, "-o", tmp_path / name, pair[0])
    assert (tmp_path / name).read_bytes().startswith(start)


def test_growth_is_red_and_shrinkage_green(pair):
    nodes = graph_nodes(hotheap("graph", "--format=svg", "--base", *pair).stdout)
    grows, shrinks = "ns::grows+600 (+133.3%)", "shrinks-200 (-44.4%)"
    assert set(nodes) == {"main+400 (+88.9%)", grows, shrinks}
    boxes = flame_boxes(hotheap("flame", "--base", *pair).stdout)
    assert {name: float(box["width"]) for name, box in boxes.items()} == {
        "main": 1180, "ns::grows": 885, "shrinks": 295
    }
    for label, name, strongest in ((grows, "ns::grows", 0), (shrinks, "shrinks", 1)):
        for colour in next(nodes[label].iter(f"{SVG}path")).get("stroke"), boxes[name]["fill"]:
            assert channels(colour)[strongest] > channels(colour)[1 - strongest] + 30


def test_flame_boxes_lie_within_their_callers(pair):
    boxes = flame_boxes(hotheap("flame", pair[0]).stdout)
    edge = float(boxes["main"]["x"])
    for name, value in ("ns::grows", 100), ("same", 50), ("shrinks", 300):
        assert float(boxes[name]["x"]) == pytest.approx(edge, abs=0.01)
        edge += 1180 * value / 450
    assert "main" in flame_boxes(hotheap("flame", "--bottom-up", pair[0]).stdout)


def test_a_large_graph_keeps_what_explains_it(tmp_path):
    chain = ";".join(f"link{i}" for i in range(100))
    profile = folded(tmp_path / "p", {f"start;main;{chain};leaf{i}": 100 + i for i in range(5)})
    dot = hotheap("graph", "-n", 8, profile).stdout
    names = dict(re.findall(r'(n\d+) \[label="(\w+)', dot))
    calls = {(names[a], names[b]): rest for a, b, rest in re.findall(r"(n\d+) -> (n\d+)(.*)", dot)}
    assert set(calls) == {("start", "main"), ("main", "link99")} | {
        ("link99", f"leaf{i}") for i in range(5)
    }
    assert "dashed" in calls["main", "link99"] and ' 510"' in calls["main", "link99"]
    assert "Showing 8 of 107" in dot


@pytest.mark.parametrize("links, options, drawn", [
    (5, [], range(5)), (6, [], [0, 4, 5]), (17, [], [0, 15, 16]), (17, ["-n", 0], range(17))])
def test_a_long_chain_keeps_its_ends(tmp_path, links, options, drawn):
    chain = ";".join(f"link{i}" for i in range(links))
    dot = hotheap("graph", *options, folded(tmp_path / "p", {f"main;{chain};leaf": 9})).stdout
    assert sorted(map(int, re.findall(r'label="link(\d+)', dot))) == list(drawn)


def test_a_graph_shows_where_a_library_is_entered(tmp_path):
    stacks = {("app main", "app work"): 60, ("app main", "app idle"): 20,
              ("app main", "app drop", "lib free", "lib release", "lib push"): 30}
    profile = tmp_path / "p"
    profile.write_text("".join(
        f"app 1 1.0: {value} cycles:\n"
        + "".join(f"\t{len(frame):x} {frame[4:]} (/{frame[:3]})\n" for frame in reversed(stack))
        + "\n" for stack, value in stacks.items()))
    dot = hotheap("graph", "-n", 4, profile).stdout
    assert set(re.findall(r'\[label="(\w+)', dot)) == {"main", "work", "free", "push"}


def test_a_change_within_the_error_is_marked(tmp_path):
    old, new = (heap_dump(tmp_path / pid, [Row("main;blur", live, cohorts={1: 10**6})], run=pid)
                for pid, live in (("1", 1000), ("2", 1100)))
    assert "blur\\n~ +100 B" in hotheap("graph", "--base", old, new).stdout


def test_odd_names_stay_text(tmp_path):
    profile = folded(tmp_path / "<&\".txt", {f"main;{name}": 10 for name in ODD_NAMES})
    assert {row["name"] for row in report("top", profile)["rows"]} == {"main", *ODD_NAMES}
    assert set(flame_boxes(hotheap("flame", profile).stdout)) == {"main", *ODD_NAMES}
    nodes = graph_nodes(hotheap("graph", "--format=svg", profile).stdout)
    for name in ODD_NAMES:
        link = next(nodes[f"{name}10 (25.0%)"].iter(f"{SVG}a"))
        assert link.get("{http://www.w3.org/1999/xlink}title") == name


def test_control_characters_and_huge_names_are_tamed(tmp_path):
    profile = tmp_path / "p"
    odd = b"main;a\x1b[2J\x07\xc2\x9b\xe2\x80\xae\xff  5\n"
    profile.write_bytes(odd + b"main;" + b"x" * 10**5 + b" 5\n")
    commands = [["top"], ["tree"], ["traces"], ["peek", "."], ["leaks"], ["flame"],
                ["graph", "--format=svg"], ["diff", folded(tmp_path / "old", {"main": 1})]]
    for command in commands:
        text = hotheap(*command, profile).stdout
        assert "a\\x1b[2J\\x07\\x9b\\u202e\ufffd" in text and "x…x" in text
        assert len(text) < 20_000
        if text.startswith("<?xml"):
            ElementTree.fromstring(text)


def test_only_layout_needs_graphviz(tmp_path, pair):
    bare = {"PATH": tmp_path}
    failure = hotheap("graph", "-o", tmp_path / "g.svg", pair[0], env=bare, status=1)
    assert "Graphviz" in failure.stderr and not (tmp_path / "g.svg").exists()
    hotheap("graph", "-o", tmp_path / "g.dot", pair[0], env=bare)
    hotheap("flame", "-o", tmp_path / "f.svg", pair[0], env=bare)


def test_no_change_still_draws(pair):
    assert graph_nodes(hotheap("graph", "--format=svg", "--base", pair[0], pair[0]).stdout) == {}
    assert flame_boxes(hotheap("flame", "--base", pair[0], pair[0]).stdout) == {}


def test_a_flame_graph_zooms_and_searches_in_a_browser(tmp_path, pair):
    user = """<script>
        window.prompt = () => "SHRINK";
        document.dispatchEvent(new KeyboardEvent("keydown", {key: "/"}));
        document.querySelectorAll("#boxes > g")[1].dispatchEvent(new MouseEvent("click"));
    </script></svg>"""
    page = tmp_path / "flame.svg"
    page.write_text(hotheap("flame", pair[0]).stdout.replace("</svg>", user))
    shown = run("chromium", "--headless", "--no-sandbox", "--disable-background-networking",
                "--disable-component-update", "--disable-sync", "--disable-quic", "--no-first-run",
                "--window-size=1600,900", "--no-proxy-server",
                "--host-resolver-rules=MAP * ~NOTFOUND",
                f"--user-data-dir={tmp_path / 'browser'}", "--dump-dom", page.as_uri()).stdout
    assert '"SHRINK" is in 66.7% of the width.' in shown
    assert float(flame_boxes(shown)["ns::grows"]["width"]) == pytest.approx(1570, abs=30)
    assert shown.count('display="none"') == 2
