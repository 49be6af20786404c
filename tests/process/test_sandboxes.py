"""Filters of system calls, and memory that runs out."""

import errno
import functools
import re
import signal

import pytest

from harness import needs_root, run
from process.stage import ACTOR, comment, complaints, heap_work, shared_directory


@functools.cache
def system_service():
    """The numbers of the calls that systemd's SystemCallFilter=@system-service allows."""
    listed = run("systemd-analyze", "syscall-filter").stdout
    groups = {
        name: body.split()
        for name, body in re.findall(r"^(@\S+)\n((?: .*\n)*)", re.sub(r" *#.*\n", "", listed), re.M)
    }
    macros = run("cc", "-E", "-dM", "-", input="#include <sys/syscall.h>").stdout
    numbers = dict(re.findall(r"#define __NR(?:3264)?_(\w+) (\w+)", macros))

    def expand(name):
        return (
            [call for member in groups[name] for call in expand(member)]
            if name in groups
            else [name]
        )

    calls = set(expand("@system-service"))
    assert "flock" in calls and "mincore" not in calls
    return ",".join(numbers[call] for call in calls if numbers.get(call, "").isdigit())


def resident(path):
    return {
        name: int(size) >> 20 for name, size in re.findall(r"(\w+)=(\d+)", comment(path, "memory"))
    }


def test_a_hardened_service_is_profiled_as_any_other(stage):
    life = "thread { work } fork { more } spawn touch 24 hold 100 raise 12 kill 15"
    script = f"allow {system_service()} exec execv {ACTOR} {life}"
    env = {"CPUPROFILE_FREQUENCY": None, "HEAPPROFILESIGNAL": 12, "HEAP_PROFILE_TIME_INTERVAL": 1}
    assert not complaints(stage.act(script, status=-signal.SIGTERM, **env))
    stage.assert_profiled("work")


def test_resident_memory_is_explained_under_a_filter(stage):
    script = f"touch 24 hold 40 raise 12 allow {system_service()}"
    stage.act(script, CPUPROFILE_FREQUENCY=None, HEAPPROFILESIGNAL=12)
    free, filtered = map(resident, stage.dumps())
    assert filtered == pytest.approx(free, abs=1) and 24 <= free["live"] < 32


@needs_root
def test_a_dump_says_when_it_cannot_tell_what_is_resident(plain_stage):
    # Changing the user takes away the process's own page map.
    with shared_directory() as shared:
        script = f"touch 24 nobody allow {system_service()}"
        plain_stage.act(script, CPUPROFILE=None, HEAPPROFILE=shared / "app")
        (dump,) = shared.glob("*.heap")
        assert "untouched memory counts as resident" in comment(dump, "note")
        assert 22 <= resident(dump)["live"] <= 26


@pytest.mark.parametrize("handling, status", [("handle 31 exit", 5), ("", -signal.SIGSYS)])
def test_a_sandbox_that_objects_to_a_dump_ends_the_program_and_does_not_hang_it(
    stage, handling, status
):
    script = f"limit core 0 {handling} deny renameat 0 raise 12"
    stage.act(script, status=status, HEAPPROFILESIGNAL=12)


def test_tables_that_cannot_grow_cost_one_message(stage):
    script = f"work raise 12 deny mmap {errno.ENOMEM} many-stacks 15 raise 12 say alive"
    result = stage.act(script, HEAPPROFILESIGNAL=12)
    (line,) = complaints(result)
    assert "out of memory" in line and result.stdout == "alive\n"
    assert "samples are missing" in comment(stage.dumps()[-1], "note")
    assert all(heap_work(path) == {"work"} for path in stage.dumps())
