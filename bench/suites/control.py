"""What toggling and scraping cost redis-server under load, and how long each request takes."""

import csv
import http.client
import math
import os
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

from runner import Bench, BenchError, Command
from runner.machine import output_of
from runner.measure import Word
from runner.table import Cell
from suites.programs import free_port

TARGETS = ["hotheap_shared", "hotheap_command"]
OFF, ALONE, SCRAPED = "no profiler", "under control, left alone", "toggled and scraped"
IMPORTS = "import asyncio, http.server, pydoc, unittest; print(flush=True); input()"


@dataclass(frozen=True)
class Load:
    rate: float  # requests a second
    p99: float  # milliseconds
    worst: float
    lost: int
    own_cpu: float  # seconds


@contextmanager
def running(bench: Bench, *words: Word) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen(
        [str(word) for word in words],
        cwd=bench.scratch,
        text=True,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def served(bench: Bench, pid: int) -> Iterator[tuple[int, http.client.HTTPConnection]]:
    with running(bench, bench.tool, "serve", pid, "--listen", 0) as server:
        line = server.stdout.readline() if server.stdout else ""
        if "http://" not in line:
            raise BenchError(line)
        yield server.pid, http.client.HTTPConnection(line.split("http://")[1].strip())


def get(connection: http.client.HTTPConnection, path: str) -> bytes:
    connection.request("GET", path)
    response = connection.getresponse()
    body = response.read()
    if response.status != 200:
        raise BenchError(f"{path}: {body!r}")
    return body


def cycle(seconds: float) -> list[str]:
    """The requests of a period, for half of which the CPU is sampled."""
    timed = f"/debug/pprof/profile?seconds={seconds / 2}"
    return ["/prof-cpu-on", "/debug/pprof/allocs", timed, "/prof-cpu-off"]


def pinned(index: int) -> list[Word]:
    """Where the scheduler puts the server and its load would otherwise decide the result."""
    processors = sorted(os.sched_getaffinity(0))
    return ["taskset", "-c", processors[index % len(processors)]]


def own_cpu_seconds(pid: int) -> float:
    """Of the threads that are not redis-server's: the helper, or those of hotheap serve."""
    return 1e-9 * sum(
        int((thread / "schedstat").read_text().split()[0])
        for thread in Path(f"/proc/{pid}/task").iterdir()
        if (thread / "comm").read_text().startswith(("hotheap", "MHD"))
    )


class Redis:
    def __init__(self, bench: Bench, stack: ExitStack, control: bool) -> None:
        self.port = str(free_port())
        process = stack.enter_context(
            running(
                bench,
                *pinned(0),
                "env",
                f"LD_PRELOAD={bench.library}",
                f"HOTHEAP_CONTROL={int(control)}",
                "redis-server",
                "--bind",
                "127.0.0.1",
                "--port",
                self.port,
                "--save",
                "",
            )
        )
        while self.ask("ping") != "PONG":
            if process.poll() is not None:
                raise BenchError("redis-server stopped")
            time.sleep(0.01)
        self.pids = [process.pid]
        if control:
            server, self.connection = stack.enter_context(served(bench, process.pid))
            self.pids.append(server)

    def ask(self, *words: str) -> str:
        return output_of("redis-cli", "-p", self.port, *words)

    def own_cpu(self) -> float:
        return sum(map(own_cpu_seconds, self.pids))

    def load(self, count: int, paths: Sequence[str] = ()) -> Load:
        """A burst of requests, during which each of the paths is fetched."""
        self.ask("config", "resetstat")
        before = self.own_cpu()
        words = [
            *pinned(1),
            "redis-benchmark",
            "-p",
            self.port,
            "-n",
            count,
            "-r",
            100_000,
            "-d",
            100,
            "-t",
            "set",
            "--csv",
        ]
        with subprocess.Popen(list(map(str, words)), stdout=subprocess.PIPE, text=True) as client:
            time.sleep(0.03)  # until its clients have connected
            for path in paths:
                get(self.connection, path)
            row = next(csv.DictReader(client.communicate()[0].splitlines()))
        calls = self.ask("info", "commandstats").split("cmdstat_set:calls=")[1].split(",")[0]
        return Load(
            float(row["rps"]),
            float(row["p99_latency_ms"]),
            float(row["max_latency_ms"]),
            count - int(calls),
            self.own_cpu() - before,
        )


def with_interval(ratios: Sequence[float]) -> str:
    """The median, and the ranks between which the true one lies with 95% confidence."""
    ordered = sorted(ratios)
    rank = max(0, int(len(ordered) / 2 - 0.98 * math.sqrt(len(ordered))))
    return f"{median(ordered):.3f} ({ordered[rank]:.3f} to {ordered[-1 - rank]:.3f})"


def under_load(bench: Bench) -> None:
    paths = cycle(bench.scale)
    with ExitStack() as stack:
        plain, controlled = Redis(bench, stack, False), Redis(bench, stack, True)
        # This fills the keys, reads the debug information and finds the size of a burst.
        count = bench.scaled(round(plain.load(150_000).rate))
        controlled.load(150_000, paths)
        trials = {
            ALONE: partial(controlled.load, count),
            SCRAPED: partial(controlled.load, count, paths),
            OFF: partial(plain.load, count),
        }
        results = bench.interleave(trials, rounds=20)
    rows: list[list[Cell]] = []
    for name, loads in results.items():
        pairs = list(zip(loads, results[ALONE]))
        rows.append(
            [
                name,
                median(one.rate for one in loads),
                with_interval([one.rate / base.rate for one, base in pairs]),
                median(one.p99 for one in loads),
                with_interval([one.p99 / base.p99 for one, base in pairs]),
                median(one.worst for one in loads),
                sum(one.lost for one in loads),
                1e3 * median(one.own_cpu for one in loads),
            ]
        )
    bench.table(
        f"redis-server under redis-benchmark, in bursts of {bench.scale:g} s",
        [
            "",
            "requests/s",
            "ratio (95%)",
            "p99 ms",
            "ratio (95%)",
            "worst ms",
            "lost",
            "helper and serve, CPU ms",
        ],
        rows,
    )


def request_times(bench: Bench, sample: str) -> list[Cell]:
    def seconds(path: str) -> float:
        start = time.perf_counter()
        get(connection, path)
        return time.perf_counter() - start

    with running(
        bench,
        "env",
        f"LD_PRELOAD={bench.library}",
        "HOTHEAP_CONTROL=1",
        f"HOTHEAP_SAMPLE={sample}",
        "PYTHONMALLOC=malloc",
        "/usr/bin/python3",
        "-c",
        IMPORTS,
    ) as python, served(bench, python.pid) as (_, connection):
        if python.stdout:
            python.stdout.readline()
        first = seconds("/debug/pprof/heap")
        routes = bench.interleave(
            {path: partial(seconds, path) for path in ("/pprof/heap", "/debug/pprof/heap")}
        )
        commands = bench.compare(
            {
                "status": Command([bench.tool, "ctl", python.pid, "status"]),
                "dump": Command([bench.tool, "ctl", python.pid, "dump", "-o", "-"], discard=True),
            }
        )
        times = [
            *(runs.wall for runs in commands.values()),
            *(median(r) for r in routes.values()),
            first,
        ]
        return [sample, get(connection, "/pprof/heap").count(b"] @ 0x"), *(1e3 * t for t in times)]


def run(bench: Bench) -> None:
    if bench.has("redis-server", "redis-server") and bench.has("redis-benchmark", "redis-tools"):
        under_load(bench)
    bench.table(
        "Milliseconds for one request to python3",
        [
            "sampling",
            "stacks",
            "ctl status",
            "ctl dump",
            "/pprof/heap",
            "/debug/pprof/heap",
            "the first time",
        ],
        [request_times(bench, sample) for sample in ("auto", "exact")],
    )
