"""`hotheap record` beside perf at 1,000 Hz on python3, and the reading of `perf script`."""

import argparse
import shlex
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from runner import Bench, Command, Measurement, Runs, ratio
from runner.measure import Word

TARGETS = ["hotheap_command", "bench_pauses"]
PARSER = Path(__file__).resolve().parent.parent / "allocator/programs/parse_library.py"
# With BPF events on, perf takes up to a second more to end.
PERF_RECORD = ["perf", "record", "--quiet", "--no-buildid-cache", "--no-bpf-event"]
PERF_DWARF = ["-e", "cpu-clock:u", "-F", "1000", "--call-graph", "dwarf"]
TEXT_BYTES = 200_000_000


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--brief", action="store_true",
                        help="record: only the comparison with perf at its fastest")


def shell(script: str) -> Command:
    return Command(["bash", "-ec", script], env={"LC_ALL": "C", "PYTHONHASHSEED": 0})


def joined(words: Sequence[Word]) -> str:
    return shlex.join(map(str, words))


def target(bench: Bench) -> list[Word]:
    """Says when it began and ended, so that a recorder's own start and end are left out."""
    python = joined(["/usr/bin/python3", PARSER, bench.scaled(100)])
    return ["bash", "-ec", f"echo began: $EPOCHREALTIME; {python}; echo ended: $EPOCHREALTIME"]


def session(record: Sequence[Word], report: Sequence[Word], file: Path) -> Command:
    file_name = shlex.quote(str(file))
    return shell(f"rm -f {file_name}; {joined(record)}; {joined(report)} > /dev/null; "
                 f"echo reported: $EPOCHREALTIME; echo bytes: $(stat -c %s {file_name})")


def running(run: Measurement) -> float:
    return run.figure("ended") - run.figure("began")


def waiting(run: Measurement) -> float:
    return run.figure("reported") - run.figure("ended")


def compare_recorders(bench: Bench, perf_data: Path) -> None:
    ours = bench.scratch / "record.pb.gz"
    dwarf: list[Word] = [*PERF_DWARF, "-o", perf_data, "--", *target(bench)]
    report: list[Word] = ["perf", "report", "--stdio", "-i", perf_data]
    commands = {
        "alone": shell(joined(target(bench))),
        "hotheap": session([bench.tool, "record", "-F", 1000, "-o", ours, "--", *target(bench)],
                           [bench.tool, "top", ours], ours),
        "perf": session(["perf", "record", "--no-buildid-cache", *dwarf], report, perf_data),
        "perf, tuned": session([*PERF_RECORD, "--no-buildid", *dwarf],
                               [*report, "-g", "none", "--no-inline"], perf_data),
    }
    if bench.options.brief:
        del commands["perf"]
    results = bench.compare(commands, rounds=3)

    def row(name: str, runs: Runs) -> list[str | float]:
        return [name, ratio(runs, results["alone"], running), median(map(waiting, runs)),
                ratio(runs, results["hotheap"], waiting), runs.figure("bytes") / 1000,
                runs.figure("bytes") / results["hotheap"].figure("bytes"), runs.cpu]

    bench.table(f"Recording {median(map(running, results['alone'])):.1f} s of python3",
                ["", "target's time / alone", "end to report, s", "/ hotheap", "file, kB",
                 "/ hotheap", "CPU s, with the target"],
                [row(name, results[name]) for name in results if name != "alone"])


def compare_pauses(bench: Bench) -> None:
    """The run time of python3 varies by more than either recorder adds to it."""
    spin: list[Word] = ["-o", "{scratch}/out", "--", bench.program("bench_pauses"), "spin", 300]
    results = bench.compare({
        "alone": Command(spin[3:]),
        "hotheap": Command([bench.tool, "record", "-F", 1000, *spin]),
        "perf": Command([*PERF_RECORD, "--no-buildid", *PERF_DWARF, *spin]),
    }, rounds=15)
    bench.table("What sampling takes from a busy thread", ["", "% of time paused"],
                [[name, runs.figure("percent")] for name, runs in results.items()])


def script_of(bench: Bench, perf_data: Path) -> bytes:
    script = bench.measure(Command(["perf", "script", "--no-inline", "-i", perf_data]))
    return script.stdout.encode()


def time_reading(bench: Bench, with_chains: Path) -> None:
    without_chains = bench.scratch / "flat.data"
    bench.measure(Command([*PERF_RECORD, "-e", "cpu-clock:u", "-F", 20000, "-o", without_chains,
                           "--", *target(bench)]))
    files = {}
    for kind, data in [("call chains", with_chains), ("no call chains", without_chains)]:
        text = script_of(bench, data)
        for name, copies in [(kind, 1), (f"{kind}, repeated", TEXT_BYTES // len(text) + 1)]:
            files[name] = bench.scratch / f"{name}.txt"
            files[name].write_bytes(text * copies)
    results = bench.compare({name: Command([bench.tool, "top", file], discard=True)
                             for name, file in files.items()}, rounds=3)
    sizes = {name: file.stat().st_size / 1e6 for name, file in files.items()}
    bench.table("`hotheap top` on the output of `perf script`", ["", "MB", "s", "MB/s"],
                [[name, sizes[name], runs.wall, sizes[name] / runs.wall]
                 for name, runs in results.items()])


def run(bench: Bench) -> None:
    if bench.has("perf", "linux-perf"):
        perf_data = bench.scratch / "perf.data"
        compare_recorders(bench, perf_data)
        if not bench.options.brief:
            compare_pauses(bench)
            time_reading(bench, perf_data)
