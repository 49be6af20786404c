"""What starting and stopping a named timer costs, beyond its two clock reads."""

from runner import Bench, Command
from runner.table import Cell

TARGETS = ["bench_timers"]

# Names that take turns, and threads.
SHAPES = {"One name": (1, 1), "One name, two threads": (1, 2), "50 names in turn": (50, 1),
          "1,000 names in turn": (1000, 1)}


def run(bench: Bench) -> None:
    rows: list[list[Cell]] = []
    for title, shape in SHAPES.items():
        results = bench.compare({
            kind: Command([bench.program("bench_timers"), kind, *shape, bench.scaled(1_000_000)],
                          env={"PERFTOOLS_VERBOSE": -2})
            for kind in ["clock", "timer"]}, rounds=9)
        clock, timer = (runs.figure("ns") for runs in results.values())
        rows.append([title, timer, clock, timer - clock])
    bench.table("A start and a stop", ["", "ns", "two clock reads", "beyond them"], rows)
