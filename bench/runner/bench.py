"""What a suite is given: the build, interleaved measurement, and a place for results."""

import argparse
import random
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from runner.machine import package_version
from runner.measure import Command, Measurement, Runs, measure, ratio
from runner.table import Cell, Table

Result = TypeVar("Result")


class Bench:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options = options
        self.scratch = scratch  # for inputs; removed when the suite ends
        self.scale: float = options.scale
        self.build: Path = options.build
        self.tool = self.build / "bin" / "hotheap"
        self.library = self.build / "lib" / "libhotheap.so"
        self.cpu_library = self.build / "lib" / "libhotheap_cpu.so"
        self.tables: list[Table] = []
        self.versions: dict[str, str] = {}

    def program(self, name: str) -> Path:
        """The path of a program built from bench/."""
        return self.build / "bench" / "bin" / name

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def uses(self, package: str) -> None:
        """Records the version of a Debian package with the results."""
        self.versions[package] = package_version(package)

    def has(self, program: str, package: str) -> bool:
        """Whether a peer is installed. Records its version, or says that it is left out."""
        if not shutil.which(program):
            print(f"leaving out {program}: install {package}", file=sys.stderr)
            return False
        self.uses(package)
        return True

    def measure(self, command: Command) -> Measurement:
        """Runs a command once; it must succeed."""
        return measure(command, self.program("bench_launch"), not self.options.no_huge_pages)

    def interleave(
        self, trials: Mapping[str, Callable[[], Result]], rounds: int = 5
    ) -> dict[str, list[Result]]:
        """Calls every trial once a round, in an order that changes. --rounds overrides `rounds`."""
        results: dict[str, list[Result]] = {name: [] for name in trials}
        order = random.Random(0)
        for _ in range(self.options.rounds or rounds):
            names = order.sample(list(trials), len(trials))
            with ThreadPoolExecutor(len(names) if self.options.together else 1) as pool:
                for name, result in zip(names, pool.map(lambda name: trials[name](), names)):
                    results[name].append(result)
        return results

    def compare(self, commands: Mapping[str, Command], rounds: int = 5) -> dict[str, Runs]:
        def trial(command: Command) -> Callable[[], Measurement]:
            return lambda: self.measure(command)

        trials = {name: trial(command) for name, command in commands.items()}
        return {name: Runs(runs) for name, runs in self.interleave(trials, rounds).items()}

    def table(self, title: str, header: Sequence[str], rows: Sequence[Sequence[Cell]]) -> None:
        """Prints a table and keeps it for --json. Numbers stay numbers; None is a dash."""
        self.tables.append(Table(title, header, rows))
        print(self.tables[-1].markdown(), flush=True)

    def summarize(self, title: str, results: Mapping[str, Runs]) -> None:
        """The usual table of a comparison, with times relative to the first command."""
        base_name, base = next(iter(results.items()))
        self.table(
            title,
            ["", "wall s", "CPU s", "peak MiB", f"time / {base_name}"],
            [[name, runs.wall, runs.cpu, runs.peak_rss / 2**20, ratio(runs, base)]
             for name, runs in results.items()],
        )
