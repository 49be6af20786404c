"""Reading profiles: the tool beside both pprofs and heaptrack_print, from one file to 1,000."""

import argparse
import os
from pathlib import Path

from runner import Bench, Command, Runs, ratio
from runner.measure import Word
from runner.table import Cell

TARGETS = ["hotheap_command", "hotheap_shared"]
PYTHON = Path("/usr/bin/python3").resolve()
PARSER = Path(__file__).resolve().parent.parent / "allocator/programs/parse_library.py"
ON_MALLOC: dict[str, Word] = {"PYTHONMALLOC": "malloc", "PYTHONHASHSEED": 0}
FORMATS = ["pprof", "folded", "callgrind", "speedscope"]


def profile_python(bench: Bench, name: str, modules: int, **settings: Word) -> Path:
    """Parses some of the standard library, and returns the last heap dump."""
    bench.measure(Command([PYTHON, PARSER, modules], env={
        **ON_MALLOC, "LD_PRELOAD": bench.library, "HEAPPROFILE": bench.scratch / name,
        "HEAP_PROFILE_ALLOCATION_INTERVAL": 0, "HEAP_PROFILE_INUSE_INTERVAL": 0, **settings}))
    return max(bench.scratch.glob(f"{name}.*.heap"))


def tool(bench: Bench, *words: Word) -> Command:
    return Command([bench.tool, *words], discard=True)


def pprofs(bench: Bench, *words: Word) -> dict[str, Command]:
    """Each one's table of functions, if it is installed."""
    peers: dict[str, list[Word]] = {}
    if bench.has("google-pprof", "google-perftools"):
        peers["Perl pprof --text"] = ["google-pprof", "--text"]
    if bench.options.go_pprof:
        peers["Go pprof -top"] = [bench.options.go_pprof, "-top"]
    return {name: Command([*start, *words], discard=True, timeout=3600)
            for name, start in peers.items()}


def megabytes(*paths: Path) -> float:
    return sum(path.stat().st_size for path in paths) / 1e6


def large(bench: Bench) -> None:
    modules = bench.scaled(100)
    new = profile_python(bench, "new", modules, HOTHEAP_SAMPLE="exact")
    old = profile_python(bench, "old", modules * 9 // 10, HOTHEAP_SAMPLE="exact")
    everything = ["--value", "alloc_space"]  # at exit nearly nothing is live
    commands = {
        "top": tool(bench, "top", *everything, new),
        "graph": tool(bench, "graph", *everything, "-o", "{scratch}/graph.svg", new),
        "flame": tool(bench, "flame", *everything, "-o", "{scratch}/flame.svg", new),
        **{f"export {name}": tool(bench, "export", *everything, "--format", name, new)
           for name in FORMATS},
        "diff": tool(bench, "diff", *everything, old, new),
    }
    if bench.options.slow_peers:
        commands |= pprofs(bench, "--alloc_space", PYTHON, new)
    if bench.has("heaptrack_print", "heaptrack"):
        bench.measure(Command(["heaptrack", "-o", bench.scratch / "trace", PYTHON, PARSER, modules],
                              env=ON_MALLOC))
        commands["heaptrack_print"] = Command(
            ["heaptrack_print", next(bench.scratch.glob("trace.*"))], discard=True)
    with new.open("rb") as dump:
        stacks = sum(b" @ 0x" in line for line in dump)
    bench.summarize(f"An exact dump of {megabytes(new):.0f} MB and {stacks:,} stacks",
                    bench.compare(commands, rounds=1 if bench.options.slow_peers else 3))


def ordinary(bench: Bench) -> None:
    cpu = bench.scratch / "usual.prof"
    heap = profile_python(bench, "usual", bench.scaled(100), CPUPROFILE=cpu)
    for path, value in (heap, "alloc_space"), (cpu, "cpu"):
        option = [f"--{value}"] if path == heap else []
        commands = {"top": tool(bench, "top", "--value", value, path),
                    **pprofs(bench, *option, PYTHON, path)}
        bench.summarize(f"{path.name}, {megabytes(path):.2f} MB, with default settings",
                        bench.compare(commands))


def growth(bench: Bench, title: str, files: list[Path], command: str) -> None:
    """A tenth of the files, spread evenly, beside all of them."""
    parts = {str(len(part)): part for part in (files[::10], files)}
    results: dict[str, Runs] = bench.compare(
        {name: tool(bench, command, *part) for name, part in parts.items()}, rounds=3)
    tenth = next(iter(results.values()))
    rows: list[list[Cell]] = [
        [name, megabytes(*parts[name]), runs.wall, runs.peak_rss / 2**20, ratio(runs, tenth)]
        for name, runs in results.items()]
    bench.table(title, ["files", "MB", "wall s", "peak MiB", "time / first"], rows)


def ranks(bench: Bench) -> None:
    """Ten processes, each at addresses of its own, stand for 1,000 by way of links."""
    dumps = [profile_python(bench, f"process{i}", 1 + i % 3) for i in range(10)]
    files = [bench.scratch / f"job.rank-{rank}.0001.heap" for rank in range(bench.scaled(1000))]
    for rank, file in enumerate(files):
        os.link(dumps[(rank + rank // 10) % len(dumps)], file)
    growth(bench, "top of merged ranks", files, "top")
    if bench.options.slow_peers:
        few = files[::10]
        bench.summarize(f"{len(few)} ranks", bench.compare(
            {"top": tool(bench, "top", *few), **pprofs(bench, PYTHON, *few)}, rounds=1))


def series(bench: Bench) -> None:
    profile_python(bench, "series", bench.scaled(100), HOTHEAP_SAMPLE="256k",
                   HEAP_PROFILE_ALLOCATION_INTERVAL=256 << 10)
    dumps = sorted(bench.scratch.glob("series.*.heap"))[:bench.scaled(1000)]
    growth(bench, "leaks over a series", dumps, "leaks")


CASES = {case.__name__: case for case in (large, ordinary, ranks, series)}


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--case", choices=CASES, action="append", help="run only this")
    parser.add_argument("--go-pprof", type=Path, metavar="PATH",
                        help="github.com/google/pprof; `go tool pprof` finds no debug files")
    parser.add_argument("--slow-peers", action="store_true",
                        help="run the pprofs on the large inputs too, which takes minutes")


def run(bench: Bench) -> None:
    bench.uses("python3.11-dbg")
    for name in bench.options.case or CASES:
        CASES[name](bench)
