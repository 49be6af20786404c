"""Finds the suites, builds what they need and runs them."""

import argparse
import dataclasses
import importlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from types import ModuleType

from runner import machine
from runner.bench import Bench
from runner.measure import BenchError

SOURCE = Path(__file__).resolve().parents[2]


def find_suites() -> dict[str, ModuleType]:
    names = sorted(path.stem for path in (SOURCE / "bench" / "suites").glob("[a-z]*.py"))
    return {name: importlib.import_module(f"suites.{name}") for name in names}


def parse_options(suites: dict[str, ModuleType]) -> argparse.Namespace:
    listing = (f"  {name:14}{str(suite.__doc__).splitlines()[0]}" for name, suite in suites.items())
    parser = argparse.ArgumentParser(
        prog="bench/run",
        description="Measures hotheap beside its peers.\n\nsuites:\n" + "\n".join(listing),
        epilog="`bench/run SUITE --help` adds that suite's options.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        conflict_handler="resolve",
    )
    parser.add_argument("suites", nargs="+", choices=list(suites), metavar="SUITE")
    parser.add_argument("--build", type=Path, metavar="DIR", help="the build tree (default: build)",
                        default=os.environ.get("HOTHEAP_BUILD", SOURCE / "build"))
    parser.add_argument("--no-build", action="store_true", help="use the build tree as it is")
    parser.add_argument("--rounds", type=int, metavar="N", help="runs of each command")
    parser.add_argument("--scale", type=float, default=1.0, metavar="X",
                        help="multiply the amount of work")
    parser.add_argument("--no-huge-pages", action="store_true",
                        help="refuse transparent huge pages to every measured command")
    parser.set_defaults(together=False)
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results here")
    for name, suite in suites.items():
        if name in sys.argv and hasattr(suite, "add_options"):
            suite.add_options(parser)
    options = parser.parse_intermixed_args()
    if options.scale <= 0 or (options.rounds is not None and options.rounds < 1):
        parser.error("--scale and --rounds must be positive")
    options.build = options.build.resolve()
    if options.together:
        options.clock = "cpu"
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    return options


def cmake(*arguments: str | Path) -> None:
    result = subprocess.run(["cmake", *arguments], capture_output=True, text=True)
    if result.returncode != 0:
        raise BenchError(f"the build failed:\n{result.stdout}{result.stderr}")


def run_suite(suite: ModuleType, options: argparse.Namespace) -> dict[str, object]:
    if not options.no_build:
        if not (options.build / "CMakeCache.txt").exists():
            cmake("-S", SOURCE, "-B", options.build)
        cmake("--build", options.build, f"-j{os.cpu_count()}", "--target", "bench_launch",
              *suite.TARGETS)
    with tempfile.TemporaryDirectory(prefix="hotheap-bench-") as scratch:
        bench = Bench(options, Path(scratch))
        suite.run(bench)
    if bench.versions:
        print(f"Versions: {join(bench.versions)}.\n")
    return {"tables": [dataclasses.asdict(table) for table in bench.tables],
            "versions": bench.versions}


def join(facts: dict[str, str]) -> str:
    return ", ".join(f"{name} {value}" for name, value in facts.items())


def main() -> int:
    suites = find_suites()
    options = parse_options(suites)
    facts = machine.describe()
    if options.no_huge_pages:
        facts["huge pages"] = "refused"
    print(f"Machine: {join(facts)}.\n", flush=True)
    try:
        results = {name: run_suite(suites[name], options) for name in options.suites}
    except BenchError as error:
        print(f"bench/run: {error}", file=sys.stderr)
        return 1
    if options.json:
        document = {"command": sys.argv[1:], "machine": facts, "suites": results}
        options.json.write_text(json.dumps(document, indent=1) + "\n")
    return 0
