"""Allocator-bound workloads: hotheap, off and on, beside other allocators."""

import argparse
import sys
from functools import partial
from pathlib import Path

from runner import Bench, BenchError, Command, Measurement, Runs, allocators, standings
from runner.allocators import GLIBC, OFF, ON, Contender, Kind
from runner.chart import bar_chart
from runner.standings import Standings
from runner.table import Cell

TARGETS = [*allocators.TARGETS, "bench_workload", "bench_containers"]

# The steps in a run, which give the faster allocators about a tenth of a second; and the purpose.
WORKLOADS = {
    "random": (10_000_000, "blocks of 16 B to 1 KiB, replaced at random"),
    "random-2": (10_000_000, "the same on each of 2 threads"),
    "pairs": (25_000_000, "malloc followed at once by free"),
    "trees": (8, "building and dropping small, middling and large binary trees"),
    "hand-off": (4000, "one thread allocates messages and another frees them"),
    "outlive": (120, "each thread frees the blocks of one that has ended"),
    "buffers": (1_500_000, "buffers of 2 to 256 KiB, every page written"),
    "huge": (300, "blocks of 1 to 32 MiB, every page written"),
    "realloc": (10, "strings, vectors and read buffers that grow, up to 24 MiB"),
    "calloc": (3_000_000, "zeroed structures, hash tables and a few large sparse arrays"),
    "aligned": (6_000_000, "blocks of up to 2 KiB, aligned to 32 B up to a page"),
    "containers": (8000, "C++ maps, lists, strings and vectors, with sized delete"),
    "threads-64": (300_000, "random small blocks on 64 threads at once"),
    "churn": (800, "threads that start, allocate a little and end"),
    "fragment": (40, "phases of different sizes, each leaving survivors among freed blocks"),
    "start-up": (100, "processes that start, allocate a little and exit"),
}
# Tuning on one of these spends it: move it above, and write another.
HELD_BACK = {
    "batches": (6, "100 MiB of small records, loaded and dropped again and again"),
    "backlog": (4_000_000, "a long queue of messages of 16 B to 4 KiB, the oldest freed first"),
    "shared-cache": (1_000_000, "2 threads replace each other's entries of 64 B to 8 KiB"),
    "requests": (6000, "4 threads each build a request's parts and free them in random order"),
}
ALL = WORKLOADS | HELD_BACK


def add_options(parser: argparse.ArgumentParser) -> None:
    allocators.add_options(parser)
    standings.add_options(parser)
    purposes = "; ".join(f"{name}: {purpose}" for name, (_, purpose) in ALL.items())
    parser.add_argument("--workloads", type=allocators.comma_separated, metavar="A,B",
                        help=f"run only these. {purposes}")
    parser.add_argument("--held-back", action="store_true",
                        help="run the workloads that the allocator was not tuned on instead")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="draw the geometric means")


def command(bench: Bench, workload: str) -> Command:
    steps = bench.scaled(ALL[workload][0])
    if workload == "containers":
        return Command([bench.program("bench_containers"), steps])
    return Command([bench.program("bench_workload"), workload, steps])


def trial(bench: Bench, contender: Contender, workload: str) -> Measurement | None:
    """A peer that fails drops out of this workload. Our own failure ends the run."""
    try:
        return bench.measure(contender.runs(command(bench, workload)))
    except BenchError:
        if contender.kind is Kind.HOTHEAP or contender.name == GLIBC:
            raise
        print(f"{contender.name} failed in {workload}", file=sys.stderr)
        return None


def print_headline(bench: Bench, results: Standings) -> None:
    names = [name for name in (ON, OFF) if name in results.kinds]
    rows: list[list[Cell]] = []
    comparisons: list[tuple[str, Kind, list[str]]] = [
        *((job, Kind.PLAIN_PEER, [job]) for job in results.jobs),
        ("geometric mean", Kind.PLAIN_PEER, []),
        ("geometric mean, peer sampling", Kind.SAMPLING_PEER, []),
    ]
    for title, kind, jobs in comparisons:
        if peer := results.best(kind, jobs):
            rows.append([title, peer, *(results.ratio(name, peer, jobs) for name in names)])
    if names:
        bench.table("Time against the best peer", ["", "best peer", *names], rows)


def draw_chart(results: Standings, path: Path) -> None:
    labels = {ON: "hotheap, both profilers on", OFF: "hotheap, profilers off"}
    means = {labels.get(name, name.replace("-sampling", ", heap sampling on")):
             results.ratio(name, GLIBC) for name in results.kinds}
    path.write_text(bar_chart(
        "Run time against glibc's malloc",
        f"Geometric mean of {len(results.jobs)} allocator-bound workloads; shorter is faster",
        means, highlighted=labels.values()))


def run(bench: Bench) -> None:
    usual = HELD_BACK if bench.options.held_back else WORKLOADS
    workloads = allocators.select(bench.options.workloads or list(usual), ALL)
    contenders = allocators.choose(bench, allocators.usual(bench))
    results = Standings(bench, contenders)
    for workload in workloads:
        trials = {contender.name: partial(trial, bench, contender, workload)
                  for contender in contenders}
        rounds = bench.interleave(trials, rounds=3)
        results.jobs[workload] = {
            name: Runs(filter(None, runs)) for name, runs in rounds.items() if all(runs)}
    results.print_times()
    results.print_memory()
    print_headline(bench, results)
    if bench.options.chart:
        draw_chart(results, bench.options.chart)
