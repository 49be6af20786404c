"""What the tests of record, jit and perf script share."""

import contextlib
import os
import subprocess
from pathlib import Path

import pytest

from harness import TOOL, hotheap, program, report, rows_by_name, run

WORKLOAD = program("record_workload")
MILLISECOND = 1_000_000

_probe = run("perf", "stat", "-e", "cpu-clock:u", "true", status=None)
needs_perf_events = pytest.mark.skipif(_probe.returncode != 0,
                                       reason="this machine forbids perf events")


def record(directory, *arguments, **options):
    """Records, and returns the file and what was printed."""
    file = directory / "out.pb.gz"
    return file, hotheap("record", "-o", file, *arguments, **options)


def top(*arguments):
    return rows_by_name(report("top", *arguments))


def stacks(file, *options):
    """The value of each stack, as a tuple of names from the root."""
    lines = hotheap("export", "--format", "folded", *options, file).stdout.splitlines()
    pairs = (line.rsplit(" ", 1) for line in lines)
    return {tuple(stack.split(";")): int(value) for stack, value in pairs}


def about(milliseconds):
    """Sampled time. perf's clock, unlike the workload's, runs on while a hypervisor has the CPU."""
    return pytest.approx(milliseconds * 1.1 * MILLISECOND, rel=0.4)


@contextlib.contextmanager
def started(*command, **options):
    with subprocess.Popen([str(word) for word in command], text=True, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def reach_pause(workload):
    assert workload.stdout.readline()


def resume(workload):
    workload.stdin.write("\n")
    workload.stdin.flush()


@contextlib.contextmanager
def recording(file, *arguments, tool=TOOL, **options):
    """A recorder that has attached to its targets."""
    with started(tool, "record", "-o", file, *arguments, **options) as recorder:
        assert "recording" in recorder.stderr.readline()
        yield recorder


def open_files(recorder):
    for link in Path(f"/proc/{recorder.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            yield os.readlink(link)


def open_events(recorder):
    return sum("perf_event" in name for name in open_files(recorder))


def remove_perf_map(printed):
    """Given what a workload printed, which begins with its pid."""
    Path(f"/tmp/perf-{printed.split()[0]}.map").unlink(missing_ok=True)
