"""Addresses to inlined frames, beside llvm-symbolizer, and how often the two agree."""

import argparse
import random
import re
import subprocess
from pathlib import Path

from runner import Bench, Command, ratio
from runner.table import Cell

TARGETS = ["bench_symbolize"]

FILES = [
    "/lib/*-linux-gnu/libc.so.6",  # a compressed debug file
    "/usr/bin/python3.11",  # link-time optimised, with a compressed debug file
    "/usr/bin/python3.11d",  # DWARF inside, not compressed
    "/usr/lib/*-linux-gnu/debug/libstdc++.so.6",
]


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--file", type=Path, action="append", help="measure this binary instead")
    parser.add_argument("--debug-dir", default="/usr/lib/debug", help="holds its .build-id")


def random_addresses(file: Path, count: int) -> str:
    sections = subprocess.run(["readelf", "-SW", file], capture_output=True, text=True).stdout
    fields = re.findall(r" \.text +PROGBITS +(\w+) \w+ (\w+)", sections)[0]
    start, size = (int(field, 16) for field in fields)
    draw = random.Random(count)
    return "".join(f"{start + draw.randrange(size):#x}\n" for _ in range(count))


def source_lines(output: str) -> list[list[str]]:
    """For each address, FILE:LINE of every frame. The demanglers spell names differently."""
    return [re.findall(r"^(?:.*/)?([^/\n]+?:\d+)(?::\d+)?$", answer, re.MULTILINE)
            for answer in output.strip().split("\n\n")]


def compare(bench: Bench, file: Path, count: int) -> list[Cell]:
    addresses, directory = bench.scratch / "addresses", bench.options.debug_dir
    addresses.write_text(random_addresses(file, count))
    ours, theirs = bench.compare({
        "hotheap": Command([bench.program("bench_symbolize"), file, directory], stdin=addresses),
        "llvm": Command(["llvm-symbolizer", "--obj", file, "--debug-file-directory", directory],
                        stdin=addresses),
    }, rounds=3).values()
    answers = zip(source_lines(ours[0].stdout), source_lines(theirs[0].stdout), strict=True)
    return [file.name, count, ours.wall, theirs.wall, ratio(theirs, ours),
            ratio(theirs, ours, lambda run: run.cpu), ours.peak_rss / 2**20,
            theirs.peak_rss / 2**20, 100 * sum(a == b for a, b in answers) / count]


def run(bench: Bench) -> None:
    if not bench.has("llvm-symbolizer", "llvm"):
        return
    files = bench.options.file or [file for name in FILES for file in Path("/").glob(name[1:])]
    bench.table(
        "Addresses to inlined frames",
        ["file", "addresses", "hotheap s", "llvm s", "faster", "less CPU", "hotheap MiB",
         "llvm MiB", "same lines %"],
        [compare(bench, file, round(count * bench.scale))
         for file in files for count in (40, 4000)],
    )
