"""Contenders' results over several jobs, as ratios."""

import argparse
from collections.abc import Iterable, Sequence
from operator import attrgetter
from statistics import geometric_mean

from runner.allocators import GLIBC, Contender, Kind
from runner.bench import Bench
from runner.measure import Runs, ratio
from runner.table import Cell


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--clock", choices=["wall", "cpu"], default="wall",
                        help="the time to compare; cpu is steadier on a busy machine")
    parser.add_argument("--together", action="store_true",
                        help="run a round's commands at once on one core, and compare CPU time")


class Standings:
    def __init__(self, bench: Bench, contenders: Sequence[Contender]) -> None:
        self.bench = bench
        self.kinds = {contender.name: contender.kind for contender in contenders}
        self.jobs: dict[str, dict[str, Runs]] = {}

    def ratio(self, name: str, base: str, jobs: Iterable[str] = ()) -> float:
        """The geometric mean of time against `base`, over some jobs or all that both ran."""
        clock = self.bench.options.clock
        return geometric_mean(ratio(self.jobs[job][name], self.jobs[job][base], attrgetter(clock))
                              for job in jobs or self.jobs if {name, base} <= self.jobs[job].keys())

    def best(self, kind: Kind, jobs: Sequence[str] = ()) -> str | None:
        names = [name for name in self.kinds
                 if self.kinds[name] is kind and all(name in self.jobs[job] for job in jobs)]
        return min(names, key=lambda name: self.ratio(name, GLIBC, jobs)) if names else None

    def print_times(self) -> None:
        clock = self.bench.options.clock
        others = [name for name in self.kinds if name != GLIBC]
        rows: list[list[Cell]] = [
            [job, getattr(runs[GLIBC], clock),
             *(self.ratio(name, GLIBC, [job]) if name in runs else None for name in others)]
            for job, runs in self.jobs.items()
        ]
        rows.append(["geometric mean", None, *(self.ratio(name, GLIBC) for name in others)])
        self.bench.table(f"Time ({clock}) against glibc", ["", "glibc s", *others], rows)

    def print_memory(self) -> None:
        self.bench.table(
            "Peak RSS in MiB",
            ["", *self.kinds],
            [[job, *(runs[name].peak_rss / 2**20 if name in runs else None
                     for name in self.kinds)]
             for job, runs in self.jobs.items()],
        )
