"""Taking one stack without frame pointers, against libunwind's unw_backtrace."""

from runner import Bench, Command
from runner.table import Cell

TARGETS = ["bench_unwind"]

# Frames in all, inner frames that change from one stack to the next, and paths that they follow.
SHAPES = {
    "8 frames, unchanged": (8, 1, 1),
    "30 frames, unchanged": (30, 1, 1),
    "30 frames, the inner 3 change": (30, 3, 16),
    "30 frames, all below main change": (30, 24, 16),
    "the same, over 4,096 paths": (30, 24, 4096),
}


def run(bench: Bench) -> None:
    bench.uses("libunwind8")
    rows: list[list[Cell]] = []
    for title, shape in SHAPES.items():
        results = bench.compare({
            name: Command([bench.program("bench_unwind"), name, *shape, bench.scaled(500_000)])
            for name in ["hotheap", "libunwind"]})
        ours, theirs = (runs.figure("ns") for runs in results.values())
        rows.append([title, ours, theirs, theirs / ours])
    bench.table("One stack; hotheap's time includes finding it in the table of stacks",
                ["", "hotheap ns", "unw_backtrace ns", "times faster"], rows)
