"""Real tasks in the web report. All are in this file, so that they share one browser."""

import random
import re

import pytest

from harness import SOURCE, dumps, hotheap, preloaded, program, report, rows_by_name
from views.made_up import Row, folded, heap_dump, series
from web.page import Page

KIB, MIB = 2**10, 2**20
STACKS = {
    "main;parse;lex": 400,
    "main;parse;parse;lex": 100,
    "main;parse": 100,
    "main;run;lex": 50,
    "main;run;hash": 250,
    "main;idle": 100,
}


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    browser = Page(tmp_path_factory.mktemp("pages"))
    yield browser
    browser.close()


@pytest.fixture
def page(browser):
    yield browser
    browser.evaluate("0")  # fetches the last events
    assert browser.complaints() == []


@pytest.fixture
def profile(tmp_path):
    return folded(tmp_path / "app.folded", STACKS)


@pytest.fixture
def server(tmp_path):
    """Nine dumps, a minute apart: a leak of 1 MiB a minute, a cache that fills, and a sawtooth."""
    for dump in range(1, 10):
        live = {
            "main;serve;remember": dump * MIB,
            "main;serve;cache": min(dump, 3) * 4 * MIB,
            "main;flush;buffer": dump % 2 * 2 * MIB,
        }
        rows = [
            Row(stack, size, 100 * MIB * dump, fields=f"t={1 + ('flush' in stack)}")
            for stack, size in live.items()
        ]
        used = sum(live.values())
        heap_dump(
            tmp_path / f"app.{dump:04}.heap",
            rows,
            "thread: 1 worker",
            "thread: 2 writer",
            f"memory: rss={used + 8 * MIB} live={used} cached={5 * MIB} files={3 * MIB}",
            dump=dump,
        )
    return tmp_path / "app"


def same_as_text(page, *command):
    """Asserts that the table of functions has the values of a text command."""
    rows = report(*command)["rows"]
    assert rows
    assert page.values("#functions") == {
        row["name"]: pytest.approx([row["flat"], row["cum"]], abs=0.51) for row in rows
    }
    shown = {cells[6]: cells[:3] for cells in page.cells("#functions")}
    lines = hotheap(command[0], "--rows", "0", *command[1:]).stdout.splitlines()
    assert page.text("#headline") == lines[0].partition(", filtered")[0].replace(", ", " ")
    for row in rows:
        if row["flat"]:
            line = next(line.split() for line in lines if f"  {row['name']}  " in line + "  ")
            amount, error, share = shown[row["name"]]
            assert " ".join(line).startswith(" ".join(filter(None, [amount, share, error])))
            assert bool(error) == bool(row["error"])


def test_find_the_leak(page, server):
    page.report(server)
    assert page.text("#headline") == "Live bytes: 23.0 MiB"
    assert page.texts("#view h2")[0] == "Suspected leaks"
    assert page.cells("#leaks") == [
        ["+8.00 MiB", "", "100.0%", "60.0 MiB", "", "remember", "serve ← main"]
    ]
    assert page.texts("#value-chart li") == [
        "remember 9.00 MiB",
        "cache 12.0 MiB",
        "buffer 2.00 MiB",
    ]
    assert "31.0 MiB at 8 min" in page.text("#memory-chart figcaption")
    assert {"live 23.0 MiB", "cached 5.00 MiB"} < set(page.texts("#memory-chart li"))

    page.click_on("#leaks summary")
    page.wait_for("document.querySelector('#leaks li')")
    assert page.texts("#leaks li") == ["remember", "serve", "main"]
    page.click_on("#leaks th a")
    assert page.text("#function h2") == "remember"
    assert page.values("#callers") == {"serve": [8 * MIB]}


def test_two_points_are_compared_in_every_view(page, server):
    page.report(server)
    plot = "#value-chart .plot"
    page.mouse("Pressed", *page.place(plot, 5 / 8))
    page.mouse("Released", *page.place(plot, 0.01))  # from dump 6 back to dump 1
    assert page.text("#headline") == "Live bytes: 7.00 MiB → 18.0 MiB +11.0 MiB (+157.1%)"
    assert page.text("#findings h2") == "Largest changes"
    assert page.values("#findings") == {
        "cache": [8 * MIB],
        "remember": [5 * MIB],
        "buffer": [-2 * MIB],
    }

    page.press("2")
    assert page.hover(0.1, 2) == "serve +13.0 MiB (+185.7%) 5.00 MiB → 18.0 MiB"
    assert page.hover(0.95, 2).startswith("flush -2.00 MiB")
    (red, _, blue), (cold_red, _, cold_blue) = page.pixel(0.1, 2), page.pixel(0.95, 2)
    assert red > blue + 100 and cold_blue > cold_red + 100
    page.press("3")
    same_as_text(page, "diff", dumps(server)[0], dumps(server)[5])
    page.press("4")
    assert page.values("#callers") == {"serve": [8 * MIB]}
    page.press("5")
    assert "serve → remember +5.00 MiB (+71.4%)" in page.texts(".edge title")

    page.click(*page.place(plot, 1 / 8))
    assert page.text("#headline") == "Live bytes: 10.0 MiB"
    page.click(*page.place("#memory-chart .plot", 3 / 8), shift=True)
    assert page.text("#headline").startswith("Live bytes: 10.0 MiB → 16.0 MiB")
    page.press("]")
    assert page.text("#headline").startswith("Live bytes: 10.0 MiB → 19.0 MiB")
    page.pick("base", "nothing")
    assert page.text("#headline") == "Live bytes: 19.0 MiB"


def test_a_series_without_leaks_opens_at_its_peak(page, tmp_path):
    for dump, live in enumerate([1, 9, 4, 2, 0], 1):
        heap_dump(
            tmp_path / f"app.{dump:04}.heap", [Row("main;load", live * MIB, 99 * MIB)], dump=dump
        )
    page.report(*reversed(dumps(tmp_path / "app")[1:]))  # named one by one, they do not add up
    assert page.text("#title").endswith("4 dumps")
    assert page.texts("#view h2")[:2] == ["No suspected leaks", "Hottest functions"]
    assert page.text("#headline") == "Live bytes: 9.00 MiB"


def test_the_timeline_looks_through_a_wrapper_of_malloc(page, tmp_path):
    curves = {
        "main;parse;new_string;xmalloc": [1 * MIB, 6 * MIB],
        "main;log;new_string;xmalloc": [3 * MIB, 3 * MIB],
        "main;open": [MIB, MIB],
        "main;speck": [100, 100],
    }
    page.report(series(tmp_path, curves))
    assert page.texts("#value-chart li") == [
        "parse → xmalloc 6.00 MiB",
        "log → xmalloc 3.00 MiB",
        "open 1.00 MiB",
        "all others 100 B",
    ]


def test_pickers_and_links(page, server):
    page.report(server, fragment="view=functions")
    page.pick("thread", "writer")
    assert page.values("#functions") == {
        "buffer": [2 * MIB, 2 * MIB],
        "flush": [0, 2 * MIB],
        "main": [0, 2 * MIB],
    }
    assert page.texts("#value-chart li") == ["buffer 2.00 MiB"]
    page.pick("value", "allocated bytes")
    page.pick("at", "dump 4 · 3 min")
    assert page.text("#headline") == "Allocated bytes: 400 MiB"
    link = page.evaluate("location.hash")
    page.back()
    assert page.text("#headline") == "Allocated bytes: 900 MiB"
    page.open(link)
    same_as_text(page, "top", "--thread", "writer", "--value", "alloc_space", dumps(server)[3])

    page.go("view=no&value=no&thread=no&at=99&base=-1&fn=no&focus=no&zoom=x.9&sort=no&search=(")
    assert page.text("#headline") == "Live bytes: 23.0 MiB"
    page.press(*"23456")


def test_zoom_search_and_invert(page, profile):
    page.report(profile)
    assert page.text("#findings h2") == "Hottest functions"
    assert page.cells("#findings")[0] == ["550", "", "55.0%", "lex", "parse ← main"]
    page.click_on("#tab-flame")
    assert page.hover(0.3, 2) == "parse 600 (60.0%)"
    page.click(*page.frame(0.7, 2))
    assert page.text("#zoomed") == "run 300 (30.0%) ×"
    assert page.hover(0.8, 3) == "hash 250 (25.0%)"
    assert page.hover(0.9, 3) == "lex 50 (5.0%)"
    page.back()
    assert page.texts("#zoomed") == []

    plain = page.pixel(0.2, 3)
    page.press("/", *"PARSE|^ha")
    assert page.text("#flame-view .legend") == "Matches: 850 (85.0%)"  # recursion counts once
    assert page.pixel(0.2, 2) == page.pixel(0.7, 3) != page.pixel(0.2, 3) != plain
    page.back()
    assert page.pixel(0.2, 3) == plain

    page.click_on("#inverted")
    assert page.hover(0.1, 1) == "lex 550 (55.0%)"
    assert page.hover(0.52, 2) == "run 50 (5.0%)"
    page.click(*page.frame(0.1, 2), shift=True)
    assert page.text("#function h2") == "parse"


def test_the_flame_graph_follows_the_window(page, profile):
    page.report(profile, fragment="view=flame")
    colours = [page.pixel(across, 2) for across in (0.3, 0.7, 0.95)]
    page.resize(700, 500)
    try:
        page.wait_for("document.querySelector('canvas').width < 700")
        assert [page.pixel(across, 2) for across in (0.3, 0.7, 0.95)] == colours
        assert page.hover(0.7, 2) == "run 300 (30.0%)"
    finally:
        page.resize()


def test_a_long_trunk_folds(page, tmp_path):
    trunk = ";".join(f"f{i}" for i in range(3000))
    page.report(
        folded(tmp_path / "deep", {f"{trunk};a": 3, f"{trunk};b": 1}), fragment="view=flame"
    )
    assert page.hover(0.9, 4) == "b 1 (25.0%)"
    page.click(*page.frame(0.5, 1))
    page.evaluate("scrollTo(0, 1e6)")
    page.mouse("Moved", *page.each("#flame", "[100, it.getBoundingClientRect().bottom - 5]")[0])
    assert page.text("#tooltip") == "a 3 (75.0%)"


def test_the_graph_shortens_a_chain_as_the_command_does(page, tmp_path):
    chain = ";".join(f"link{i}" for i in range(9))
    page.report(folded(tmp_path / "chain", {f"main;{chain};leaf": 4}), fragment="view=graph")
    calls = {title.removesuffix(" 4 (100.0%)") for title in page.texts(".edge title")}
    assert calls == {"main → link0", "link0 → link7", "link7 → link8", "link8 → leaf"}


def test_table_calls_graph_and_focus(page, profile):
    page.report(profile, fragment="view=functions")
    same_as_text(page, "top", profile)
    page.click_on("#sort-total")
    assert list(page.values("#functions")) == ["main", "parse", "lex", "run", "hash", "idle"]
    page.click_on("#sort-name")
    page.click_on("#sort-name")
    assert list(page.values("#functions")) == ["run", "parse", "main", "lex", "idle", "hash"]

    page.press("5")
    assert sorted(page.texts(".edge title")) == [
        "main → idle 100 (10.0%)",
        "main → parse 600 (60.0%)",
        "main → run 300 (30.0%)",
        "parse → lex 500 (50.0%)",
        "run → hash 250 (25.0%)",
        "run → lex 50 (5.0%)",
    ]
    page.click_on(".node[href*='fn=run'] rect")
    assert page.texts("#function dd") == ["0 (0.0%)", "300 (30.0%)"]
    assert page.values("#callers") == {"main": [300]}
    assert page.values("#callees") == {"hash": [250], "lex": [50]}
    page.click_on("#focus")
    page.click_on("#tab-functions")
    assert page.values("#functions") == {
        row["name"]: [row["flat"], row["cum"]]
        for row in report("top", "--focus", "^run$", profile)["rows"]
    }


def test_keyboard_screen_reader_and_themes(page, profile):
    page.report(profile)
    tree = page.call("Accessibility.getFullAXTree")["nodes"]
    spoken = {
        (node["role"]["value"], node.get("name", {}).get("value"))
        for node in tree
        if not node["ignored"]
    }
    assert {
        ("heading", "Hottest functions"),
        ("columnheader", "Self"),
        ("rowheader", "lex"),
        ("cell", "550"),
        ("searchbox", "Search functions"),
    } < spoken

    page.press("2", *["Tab"] * 12)
    assert page.evaluate("document.activeElement.id") == "flame"
    page.press("ArrowDown", "ArrowDown", "ArrowRight")
    assert page.text("#tooltip") == "run 300 (30.0%)"
    page.press("Enter", "ArrowDown")
    assert page.text("#tooltip") == "hash 250 (25.0%)"
    page.press("Escape")
    assert page.texts("#zoomed") == []
    page.press("ArrowDown", "c")
    assert page.text("#function h2") == "main"
    page.press("?")
    assert page.each("#help", "it.open") == [True]
    page.press("Escape")

    background = "getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 50"
    assert not page.evaluate(background)
    page.press("t")
    assert page.evaluate(background)


def test_annotate_a_real_run(page, tmp_path):
    prefix = tmp_path / "run"
    preloaded(program("web_holder"), env={"HEAPPROFILE": prefix})
    page.report(prefix, fragment="view=source")
    assert "--source" in page.text("#source")

    page.report("--source", prefix, fragment="view=functions")
    same_as_text(page, "top", prefix)
    page.go("view=source&fn=fill")
    lines = (SOURCE / "tests/web/holder.c").read_text().splitlines()
    shown = page.cells("#source")
    assert all(text == lines[int(number) - 1] for _, _, number, text in shown)
    assert [(flat, cum, text.strip()) for flat, cum, _, text in shown if cum] == [
        ("1.00 MiB", "1.00 MiB", "held[0] = malloc(1 << 20);"),
        ("", "3.00 KiB", "held[i] = small_block();"),
    ]
    page.click_on("#with-source a[title=small_block]")
    assert [cells[:2] for cells in page.cells("#source") if cells[1]] == [["3.00 KiB"] * 2]


def random_series(directory, seed, stack_count, dump_count):
    """Sampled dumps of one run, with recursion, labels, and blocks that come and go."""
    draw = random.Random(seed)
    stacks = sorted(
        {
            ";".join(f"f{draw.randrange(30)}" for _ in range(draw.randint(1, 9)))
            for _ in range(stack_count)
        }
    )
    blocks = {stack: [] for stack in stacks}
    allocated = {stack: [] for stack in stacks}
    for dump in range(1, dump_count + 1):
        rows = []
        for index, stack in enumerate(stacks):
            # Every stack is in the first dump, so that its addresses are the same in all.
            count = draw.randint(dump == 1, 2)
            born = [(dump, int(draw.paretovariate(0.8) * KIB)) for _ in range(count)]
            blocks[stack] = [block for block in blocks[stack] if draw.random() < 0.7] + born
            allocated[stack] += [size for _, size in born]
            cohorts = {
                birth: sum(size**2 // 9 for other, size in blocks[stack] if other == birth)
                for birth, _ in blocks[stack]
            }
            variance = sum(size**2 // 9 for size in allocated[stack])
            live = sum(size for _, size in blocks[stack])
            fields = f"l={index % 3} v=0,{variance}"
            rows.append(
                Row(stack, live, sum(allocated[stack]), len(allocated[stack]), fields, cohorts)
            )
        heap_dump(
            directory / f"app.{dump:04}.heap", rows, "label: 1 get", "label: 2 put", dump=dump
        )
    return directory / "app"


def test_errors_agree_after_an_export_with_a_filter(page, tmp_path):
    first, second = dumps(random_series(tmp_path, 1, 20, 2))
    hotheap("export", "--label=put", "--format=pprof", "-o", first, first)
    page.report(tmp_path / "app")
    page.go("view=functions&base=1&at=2")
    same_as_text(page, "diff", first, second)


def test_values_and_errors_agree_with_the_text_commands(page, tmp_path):
    prefix = random_series(tmp_path, 1, 150, 6)
    files = dumps(prefix)
    page.report(prefix)
    for value in ("inuse_space", "alloc_space", "alloc_objects"):
        for base, at in ((1, 6), (3, 4), (5, 2)):
            page.go(f"view=functions&value={value}&base={base}&at={at}")
            same_as_text(page, "diff", "--value", value, files[base - 1], files[at - 1])
    page.go("view=functions&at=3")
    page.pick("label", "put")
    same_as_text(page, "top", "--label", "put", files[2])

    page.go("view=graph&nodes=15&base=2&at=5")
    dot = hotheap("graph", "-n15", "--edge-fraction=0.005", "--base", files[1], files[4]).stdout
    names = dict(re.findall(r'(n\d+) \[label="(\w+)', dot))
    assert sorted(page.texts(".node .title")) == sorted(names.values())
    assert sorted(re.sub(r" [±(].*", "", text) for text in page.texts(".edge title")) == sorted(
        f"{names[caller]} → {names[callee]} {value}"
        for caller, callee, value in re.findall(r'(n\d+) -> (n\d+) \[label=" ([^"]+)', dot)
    )

    page.go("view=graph&nodes=80")
    boxes = page.each(".node rect", "it.getBoundingClientRect().toJSON()")
    assert len(boxes) > 20
    assert not any(
        a["left"] < b["right"]
        and b["left"] < a["right"]
        and a["top"] < b["bottom"]
        and b["top"] < a["bottom"]
        for i, a in enumerate(boxes)
        for b in boxes[:i]
    )

    page.report("--normalize", "--base", files[1], files[4])
    assert page.texts("#view h2")[0] == "Largest changes"
    page.press("3")
    same_as_text(page, "diff", "--normalize", files[1], files[4])


def test_a_page_says_what_it_drops_to_fit(page, tmp_path):
    prefix = random_series(tmp_path, 2, 3000, 4)
    whole = len(hotheap("report", prefix, text=False).stdout)
    limit = whole - 60_000
    page.report("--max-size", limit / 1e6, prefix, fragment="view=functions&at=4")
    assert page.path.stat().st_size <= limit
    note = page.text("#notes")
    assert re.match(r"To keep this page small, [\d,]+ of [\d,]+ stacks", note)
    said = float(re.search(r"([\d.]+)% of live bytes", note)[1])

    values, text = page.values("#functions"), report("top", prefix)
    assert 0 < 100 * values.pop("[left out]")[1] / text["total"] <= said < 100
    rows = rows_by_name(text)
    assert {name: flat for name, (flat, _) in values.items()} == {
        name: row["flat"] for name, row in rows.items()
    }
    assert all(cum <= rows[name]["cum"] for name, (_, cum) in values.items())


def test_markup_in_names_stays_text(page, tmp_path):
    names = [
        "</script><script>alert(1)</script>",
        "<img src=x onerror=alert(1)>",
        "__proto__",
        "a&b=c#d%41",
        "all",
        "<!-- data -->",
        "naïve→λ",
        "operator[]",
    ]
    rows = [Row(f"main;{name}", 1000 - i, fields=f"t={1 + i % 2}") for i, name in enumerate(names)]
    dump = heap_dump(
        tmp_path / "<b>x.heap",
        rows,
        f"thread: 1 {names[0]}",
        "thread: 2 \\x1b[2J",
        f"program: /{names[1]}",
        f"note: {names[1]}",
    )
    page.report("--ignore", "<u>", dump)
    assert page.evaluate("document.title") == f"{names[1]}: <b>x.heap · hotheap"
    assert page.texts("#notes li") == [names[1], "Filtered by --ignore '<u>'"]
    assert set(page.texts("#thread option")) == {"all", names[0], "\\x1b[2J"}
    for view in "124563":
        page.press(view)
        assert page.texts("body img, body b, body u, main script") == []
    assert list(page.values("#functions")) == [*names, "main"]
    for link, name in zip(page.each("#functions tbody a", "it.hash"), names):
        page.go(link)
        assert page.text("#function h2") == name
    page.go("view=functions&search=operator[")
    assert list(page.values("#functions")) == ["operator[]"]


def test_nothing_to_show(page, profile, tmp_path):
    page.report("--base", profile, profile)
    assert page.texts(".empty") == ["No function changed.", "Nothing changed."]
    page.press(*"23456")
    page.report(heap_dump(tmp_path / "empty.heap", []))
    assert page.text("#headline") == "Live bytes: 0"
    page.press(*"23456i2")
