"""Real programs: time and peak RSS on each allocator and under each profiler."""

import argparse
import dataclasses
import socket
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from runner import Bench, BenchError, Command, Measurement, Runs, allocators, standings
from runner.allocators import GLIBC, OFF, ON, Contender, Kind
from runner.machine import output_of
from runner.standings import Standings
from runner.table import Cell

TARGETS = allocators.TARGETS
SOURCES = Path(__file__).resolve().parent.parent / "allocator"
EXACT, FAST_CPU = "hotheap-exact", "hotheap-1000Hz"

Trial = Callable[[Contender], Measurement]


def checked(bench: Bench, command: Command) -> Trial:
    """Runs a command, which must print what it prints on glibc."""
    expected = bench.measure(command).stdout

    def trial(contender: Contender) -> Measurement:
        result = bench.measure(contender.runs(command))
        if expected not in result.stdout:  # heaptrack adds lines of its own
            raise BenchError(f"{command.words[0]} gave other output on {contender.name}")
        return result

    return trial


def python(bench: Bench) -> Trial:
    return checked(bench, Command(
        ["/usr/bin/python3", SOURCES / "programs/parse_library.py", bench.scaled(30)],
        env={"PYTHONMALLOC": "malloc", "PYTHONHASHSEED": 0}))


def perl(bench: Bench) -> Trial:
    return checked(bench, Command(["perl", SOURCES / "programs/index_library.pl",
                                   bench.scaled(70)], env={"PERL_HASH_SEED": 0}))


def sqlite(bench: Bench) -> Trial:
    count = f".parameter set @count {bench.scaled(50_000)}"
    return checked(bench, Command(["sqlite3", "-bail", "-cmd", count, ":memory:"],
                                  stdin=SOURCES / "programs/orders.sql"))


def cc1plus(bench: Bench) -> Trial:
    """Compiles one file, whatever the scale."""
    source = bench.scratch / "containers.ii"
    bench.measure(Command(["g++", "-E", SOURCES / "containers.cc", "-o", source]))
    compiler = output_of("g++", "-print-prog-name=cc1plus")
    return checked(bench, Command([compiler, "-quiet", "-fpreprocessed", "-O1", source, "-o", "-"]))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def redis(bench: Bench) -> Trial:
    """The time is the server's CPU time, as its wall time includes that of the client."""

    def trial(contender: Contender) -> Measurement:
        port = str(free_port())
        server = Command(
            ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""],
            env={"LD_PRELOAD": "libc.so.6"},  # unless replaced: Debian's redis links jemalloc
            cwd=bench.scratch)
        with ThreadPoolExecutor() as pool:
            running = pool.submit(bench.measure, contender.runs(server))
            while output_of("redis-cli", "-p", port, "ping") != "PONG":
                if running.done():
                    raise BenchError(f"redis-server stopped: {running.exception()}")
                time.sleep(0.01)
            try:
                subprocess.run(
                    ["redis-benchmark", "-p", port, "-n", str(bench.scaled(40_000)), "-P", "32",
                     "-c", "8", "-r", "100000", "-d", "100", "-t", "set,get,lpush,sadd,hset,zadd"],
                    check=True, capture_output=True)
            finally:
                output_of("redis-cli", "-p", port, "shutdown", "nosave")
            result = running.result()
        return dataclasses.replace(result, wall=result.cpu)

    return trial


# For each program: how to prepare it, the command that it needs, and that command's package.
PROGRAMS = {
    "python3": (python, "/usr/bin/python3", "python3"),
    "perl": (perl, "perl", "perl"),
    "sqlite3": (sqlite, "sqlite3", "sqlite3"),
    "cc1plus": (cc1plus, "g++", "g++"),
    "redis-server": (redis, "redis-server", "redis-server"),
}


def add_options(parser: argparse.ArgumentParser) -> None:
    allocators.add_options(parser)
    standings.add_options(parser)
    parser.add_argument("--programs", type=allocators.comma_separated, metavar="A,B",
                        help=f"run only these, of {', '.join(PROGRAMS)}")


def choose_contenders(bench: Bench) -> list[Contender]:
    candidates = [
        *allocators.usual(bench),
        allocators.hotheap(bench, FAST_CPU, CPUPROFILE="{scratch}/cpu",
                           CPUPROFILE_FREQUENCY="1000"),
        allocators.hotheap(bench, EXACT, HEAPPROFILE="{scratch}/heap", HOTHEAP_SAMPLE="exact"),
        *allocators.gperftools_exact(bench),
    ]
    if bench.has("heaptrack", "heaptrack"):
        candidates.append(Contender("heaptrack", Kind.EXACT_PEER,
                                    wrapper=["heaptrack", "-o", "{scratch}/heap"]))
    slow = ["gperftools-exact", "tcmalloc-sampling", "jemalloc-sampling"]
    return allocators.choose(bench, candidates, only_if_named=slow)


def print_headline(bench: Bench, results: Standings) -> None:
    def ratio(name: str, base: str | None, job: str) -> Cell:
        measured = name in results.kinds and base in results.kinds
        return results.ratio(name, base, [job]) if measured and base else None

    rows: list[list[Cell]] = []
    for job, runs in results.jobs.items():
        peer = results.best(Kind.PLAIN_PEER, [job])
        extra = (runs[ON].peak_rss - runs[GLIBC].peak_rss) / 2**20 if ON in runs else None
        rows.append([job, peer, ratio(ON, peer, job), ratio(ON, OFF, job),
                     ratio(FAST_CPU, OFF, job), ratio(EXACT, GLIBC, job), extra])
    bench.table("What profiling costs",
                ["", "best peer", "on / best peer", "on / off", "1,000 Hz / off", "exact / glibc",
                 "on, peak MiB over glibc"], rows)


def run(bench: Bench) -> None:
    names = allocators.select(bench.options.programs, PROGRAMS)
    contenders = choose_contenders(bench)
    results = Standings(bench, contenders)
    for name in names:
        prepare, program, package = PROGRAMS[name]
        if bench.has(program, package):
            trial = prepare(bench)
            trials = {contender.name: partial(trial, contender) for contender in contenders}
            rounds = bench.interleave(trials, rounds=3)
            results.jobs[name] = {contender: Runs(runs) for contender, runs in rounds.items()}
    results.print_times()
    results.print_memory()
    print_headline(bench, results)
