"""Samples of both kinds, taken at the worst moments, are right and harm nothing."""

import errno
import re
from pathlib import Path

import pytest

from harness import program, report, rows_by_name
from process.stage import ACTOR, FOREVER, complaints, functions

PLUGIN = program("libprocess_plugin.so")


def busy(steps):
    return f"background {{ repeat {FOREVER} {{ {steps} }} }}"


def stacks_of_work(stage):
    """The functions above `work` in the last dump, and in the CPU profile."""
    return [functions(path, "--focus", "first_work") for path in (stage.dumps()[-1], stage.cpu)]


@pytest.mark.parametrize(
    "place, caller",
    [
        ("loader-lock", "under_loader_lock"),
        ("in-handler", "in_handler"),
        ("own-stack 65536 in-handler", "in_handler"),
        ("fiber 1", "fiber_main"),
        ("deep 200", "main"),
        ("tiny-thread", "run_with_little_room"),
    ],
)
def test_stacks_reach_their_callers(stage, place, caller):
    stage.act_as_alone(f"{place} {{ work }}")
    stage.assert_profiled("work")
    assert all(caller in names for names in stacks_of_work(stage))


@pytest.mark.parametrize("place, last", [("bare", "bare_step"), ("deep 5000", "descend_to")])
def test_a_stack_that_ends_early_says_so(stage, place, last):
    stage.act_as_alone(f"{place} {{ work }}")
    for names in stacks_of_work(stage):
        assert last in names and "main" not in names
        assert any(name.startswith("[cut") for name in names), names


@pytest.mark.parametrize(
    "script",
    [
        "fiber 20000 { allocate 1 }",
        "repeat 2000 { try { deep 9 { allocate 9 in-handler { allocate 9 jump } } } }",
        "trap-arithmetic allocate 30000 hold 400 churn 2000 many-stacks 8",
        "tiny-thread { allocate 30000 hold 120 }",
        "own-stack 2048 spin 30",
        "own-stack 6000 in-handler { spin 30 }",
        "own-stack 16384 in-handler { allocate 30000 hold 120 spin 30 }",
    ],
)
def test_the_program_runs_as_alone(stage, script):
    stage.act_as_alone(f"work spin 1 {script} say alive")
    stage.assert_profiled("work")


def test_a_storm_of_loading_under_the_loaders_lock_ends(stage):
    loading = f"dlopen {PLUGIN}"
    others = [loading, f"thread {{ {loading} }}", "loader-lock { allocate 20 } pause 0"]
    script = f"work {' '.join(map(busy, others))} repeat 200 {{ {loading} allocate 50 }} _exit 0"
    assert not complaints(stage.act(script, HEAP_PROFILE_ALLOCATION_INTERVAL="8M"))
    stage.assert_profiled("work")
    stage.assert_all_whole()


def test_waiting_threads_are_left_alone(stage):
    stage.act_as_alone(f"{busy('allocate 1000')} repeat 5 {{ spin 2 wait-in-calls 4 }}")


def test_times_add_up_while_the_heap_is_profiled(stage):
    stage.act("thread { spin 150 } allocate 300000")
    seconds = (
        rows_by_name(report("top", "--value", "samples", stage.cpu))["spin_step"]["cum"] / 4000
    )
    assert seconds == pytest.approx(0.15, rel=0.15)
    assert b"the samples cover" not in stage.cpu.read_bytes()


@pytest.mark.parametrize(
    "fault, warning",
    [
        ("limit timers 0", "cannot create a timer"),
        (f"deny perf_event_open {errno.EACCES}", "perf events are not available"),
    ],
)
def test_a_missing_clock_costs_one_warning(stage, fault, warning):
    script = f"{fault} exec execv {ACTOR} thread {{ work }} thread {{ more }}"
    settings = " ".join(map("=".join, stage.environment({}).items()))
    script = script.replace("exec execv", f"exec execvp env {settings}")
    result = stage.act(script, **dict.fromkeys(stage.env))
    assert result.stderr.count(warning) == 1
    assert "first_work" in functions(stage.dumps()[-1])


def test_a_dump_grows_with_stacks_and_not_with_time(stage):
    threads = " ".join(["background { allocate 30000 }"] * 4)
    stage.act(f"{threads} pthread_exit", HEAP_PROFILE_ALLOCATION_INTERVAL=0)
    assert stage.dumps()[-1].stat().st_size < 16 * 1024


def test_a_small_heap_gets_no_huge_pages_whatever_the_systems_default(stage):
    with stage.start("allocate 200 work wait") as process:
        mappings = Path(f"/proc/{process.pid}/smaps").read_text()
    anonymous = re.findall(r" 00:00 0 *\nSize: *(\d+) kB.*?VmFlags:(.*?)\n", mappings, re.S)
    large = [flags for size, flags in anonymous if int(size) >= 2048]
    assert large and all(" nh" in flags for flags in large)
