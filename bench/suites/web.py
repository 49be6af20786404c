"""The web report: how soon a large one paints and responds, and how large a long series gets."""

import argparse
import base64
import re
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from runner import Bench, BenchError, Command
from runner.chromium import Chromium
from runner.measure import Word
from runner.table import Cell
from suites.reports import megabytes, profile_python

TARGETS = ["hotheap_command", "hotheap_shared"]
STACKS, DUMPS = 100_000, 200
ZOOMS = 12

# A task that is queued in an animation frame runs once that frame has been painted.
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def now(browser: Chromium) -> float:
    """Milliseconds from the start of the navigation to the next painted frame."""
    return float(browser.evaluate(f"{PAINTED}.then(() => performance.now())"))


def response(browser: Chromium, action: str) -> float:
    """Milliseconds from an action, which must change the page's state, to its painted result."""
    return float(
        browser.evaluate(
            f"""(async () => {{
        await {PAINTED};
        const [state, start] = [location.hash, performance.now()];
        {action};
        if (location.hash === state) throw new Error('nothing happened');
        await {PAINTED};
        return performance.now() - start;
    }})()"""
        )
    )


def key(name: str, element: str = "document.body") -> str:
    return (
        f"{element}.dispatchEvent("
        f"new KeyboardEvent('keydown', {{key: '{name}', bubbles: true}}))"
    )


def slowest_zoom(browser: Chromium, stride: int) -> float:
    """Zooms in along the widest stack, some frames at a time, and then all the way out."""
    times = []
    for _ in range(ZOOMS):
        browser.evaluate(";".join([key("ArrowDown", "flame")] * stride))
        times.append(response(browser, key("Enter", "flame")))
    return max(*times, response(browser, key("Escape", "flame")))


def open_page(browser: Chromium, page: Path) -> float:
    browser.load(page.as_uri())
    browser.wait_for("document.querySelector('#flame canvas')")
    return now(browser)


def notes(browser: Chromium) -> str:
    """How many stacks the page says that it has shortened."""
    said = re.search(r"([\d,]+ of [\d,]+) stacks", browser.evaluate("notes.textContent"))
    return said[1] if said else "none"


def new_browser(bench: Bench) -> "closing[Chromium]":
    """Each round has a browser of its own, with nothing compiled or cached."""
    count = len(list(bench.scratch.glob("browser*")))
    browser = Chromium(bench.scratch / f"browser{count}")
    time.sleep(1)  # it goes on starting processes after it first answers
    return closing(browser)


def write_page(bench: Bench, name: str, *words: Word) -> tuple[Path, list[Cell]]:
    page = bench.scratch / f"{name}.html"
    made = bench.measure(Command([bench.tool, "report", "-o", page, *words]))
    with new_browser(bench) as browser:
        open_page(browser, page)
        return page, [made.wall, megabytes(page), notes(browser)]


def first_stacks(dump: Path, count: int) -> None:
    """Cuts an exact dump down to so many stacks."""
    kept, seen = [], 0
    for line in dump.read_bytes().splitlines(keepends=True):
        is_stack = b" @ 0x" in line
        seen += is_stack
        if not line.startswith((b"#r ", b"#b ")) and (seen <= count or not is_stack):
            kept.append(line)
    if seen < count:
        raise BenchError(f"the program made only {seen} stacks")
    dump.write_bytes(b"".join(kept))


def speedscope_address(bench: Bench, *words: Word) -> str:
    """Hands the profile over as speedscope's own command does."""
    exported, script = bench.scratch / "profile.json", bench.scratch / "profile.js"
    bench.measure(Command([bench.tool, "export", "--format", "speedscope", "-o", exported, *words]))
    text = base64.b64encode(exported.read_bytes()).decode()
    script.write_text(f"speedscope.loadFileFromBase64('profile.json', '{text}')")
    index = bench.options.speedscope.resolve() / "dist/release/index.html"
    return f"{index.as_uri()}#localProfilePath={script}&view=left-heavy"


def stacks(bench: Bench) -> None:
    count = bench.scaled(STACKS)
    dump = profile_python(bench, "stacks", bench.scaled(20), HOTHEAP_SAMPLE="exact")
    first_stacks(dump, count)
    words: list[Word] = ["--value", "alloc_space", dump]  # at exit nearly nothing is live
    page, made = write_page(bench, "stacks", *words)
    bench.table(f"The page for {count:,} stacks", ["written in s", "MB", "shortened"], [made])

    def ours() -> dict[str, float]:
        with new_browser(bench) as browser:
            return {
                "first paint": open_page(browser, page),
                f"slowest of {ZOOMS + 1} zooms": slowest_zoom(browser, 3),
                "invert": response(browser, key("i")),
                "slowest zoom, inverted": slowest_zoom(browser, 1),
                "search": response(
                    browser, "search.value = 'rule';" "search.dispatchEvent(new Event('input'))"
                ),
                "functions": response(browser, key("3")),
                "callers and callees": response(browser, key("4")),
                "call graph": response(browser, key("5")),
            }

    def speedscope() -> dict[str, float]:
        with new_browser(bench) as browser:
            browser.load(address)
            browser.wait_for("document.title.endsWith(' - speedscope')")
            return {"speedscope's first paint": now(browser)}

    trials = {"ours": ours}
    if bench.options.speedscope:
        address = speedscope_address(bench, *words)
        trials["speedscope"] = speedscope
    bench.table(
        "Using it",
        ["", "ms"],
        [
            [step, median(times[step] for times in rounds)]
            for rounds in bench.interleave(trials, rounds=3).values()
            for step in rounds[0]
        ],
    )


def series(bench: Bench) -> None:
    count = bench.scaled(DUMPS)
    rows: list[list[Cell]] = []
    for sampling, modules, interval in ("auto", 100, 1 << 20), ("exact", 5, 48 << 10):
        profile_python(
            bench,
            sampling,
            bench.scaled(modules),
            HOTHEAP_SAMPLE=sampling,
            HEAP_PROFILE_ALLOCATION_INTERVAL=interval,
        )
        dumps = sorted(bench.scratch.glob(f"{sampling}.[0-9]*.heap"))
        if len(dumps) < count:
            raise BenchError(f"the program wrote only {len(dumps)} dumps")
        dumps = [dumps[i * len(dumps) // count] for i in range(count)]
        page, made = write_page(bench, sampling, *dumps)
        with new_browser(bench) as browser:
            rows.append(
                [
                    sampling,
                    megabytes(*dumps),
                    *made,
                    open_page(browser, page),
                    response(browser, "base.value = '1'; base.dispatchEvent(new Event('change'))"),
                ]
            )
    bench.table(
        f"A series of {count} dumps",
        [
            "sampling",
            "dumps MB",
            "written in s",
            "page MB",
            "shortened",
            "first paint ms",
            "diff ms",
        ],
        rows,
    )


CASES = {case.__name__: case for case in (stacks, series)}


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--case", choices=CASES, action="append", help="run only this")
    parser.add_argument(
        "--speedscope",
        type=Path,
        metavar="DIR",
        help="its package, such as tools/lint/node_modules/speedscope",
    )


def run(bench: Bench) -> None:
    if bench.has("chromium", "chromium"):
        bench.uses("python3.11-dbg")
        for name in bench.options.case or CASES:
            CASES[name](bench)
