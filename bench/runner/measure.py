"""One run of one command, and statistics over rounds."""

import os
import re
import shlex
import signal
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

Word = str | int | float | Path


class BenchError(Exception):
    """A measurement that cannot be made; the message says why."""


@dataclass(frozen=True)
class Command:
    """A command to measure.

    `{scratch}` in a word or a variable stands for a directory that is empty at the start of each
    run and removed after it. With `discard`, standard output goes to /dev/null.
    """

    words: Sequence[Word]
    env: Mapping[str, Word] = field(default_factory=dict)
    cwd: Path | None = None
    stdin: Path | None = None
    discard: bool = False
    timeout: float = 600


@dataclass(frozen=True)
class Measurement:
    wall: float  # seconds
    cpu: float  # user and system seconds, with those of the children that it waited for
    peak_rss: float  # bytes
    stdout: str = ""
    stderr: str = ""

    def figure(self, name: str) -> float:
        """A number that the program printed on a line `NAME: NUMBER`."""
        found = re.search(rf"^{re.escape(name)}: *(\S+)", self.stdout, re.MULTILINE)
        if not found:
            raise BenchError(f"no figure '{name}' in {self.stdout!r}")
        return float(found[1])


class Runs(list[Measurement]):
    """A command's measurements, one for each round. Every summary is a median."""

    @property
    def wall(self) -> float:
        return median(run.wall for run in self)

    @property
    def cpu(self) -> float:
        return median(run.cpu for run in self)

    @property
    def peak_rss(self) -> float:
        return median(run.peak_rss for run in self)

    def figure(self, name: str) -> float:
        return median(run.figure(name) for run in self)


def ratio(
    runs: Runs, base: Runs, of: Callable[[Measurement], float] = lambda run: run.wall
) -> float:
    """The median of the ratios within each round, which cancels slow drift of the machine."""
    return median(of(run) / of(other) for run, other in zip(runs, base, strict=True))


def measure(command: Command, launcher: Path, huge_pages: bool) -> Measurement:
    with tempfile.TemporaryDirectory(prefix="hotheap-bench-") as directory:
        report, scratch = Path(directory, "report"), Path(directory, "scratch")
        scratch.mkdir()
        words = [f"{name}={value}" for name, value in command.env.items()]
        words += map(str, command.words)
        words = [word.replace("{scratch}", str(scratch)) for word in words]
        launch = [str(launcher), str(report), *([] if huge_pages else ["--no-huge-pages"])]

        with open(command.stdin or os.devnull, "rb") as stdin, subprocess.Popen(
            launch + words,
            cwd=command.cwd,
            stdin=stdin,
            stdout=subprocess.DEVNULL if command.discard else subprocess.PIPE,
            stderr=subprocess.PIPE,
            errors="replace",
        ) as process:
            try:
                stdout, stderr = process.communicate(timeout=command.timeout)
            except subprocess.TimeoutExpired as error:
                raise BenchError(f"over {command.timeout} s: {shlex.join(words)}") from error
            finally:
                if process.returncode is None:
                    os.killpg(process.pid, signal.SIGKILL)

        if process.returncode != 0:
            raise BenchError(f"status {process.returncode}: {shlex.join(words)}\n{stderr[-2000:]}")
        wall, cpu, peak_rss = map(float, report.read_text().split())
        return Measurement(wall, cpu, peak_rss, stdout or "", stderr)
