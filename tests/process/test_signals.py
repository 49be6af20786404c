"""The program keeps its signals, and we get ours."""

import random
import signal

import pytest

from harness import DEBIAN_PYTHON, wait_until
from process.stage import (
    ACTOR,
    FOREVER,
    comment,
    complaints,
    cpu_work,
    finish,
    functions,
    heap_work,
    is_whole,
)

PROF = int(signal.SIGPROF)


@pytest.mark.parametrize(
    "script",
    [
        "show thread { show } fork { show _exit 0 }",
        "block 0 thread { show work } unblock 0 show",
        f"block 0 handle {PROF} ignore handle 1 ignore exec execv {ACTOR} show work",
        f"block {PROF} handle {PROF} ignore unset LD_PRELOAD exec execv {ACTOR} show",
        "own-stack 32768 show work own-stack 0 show",
        "own-stack 12000 show in-handler { stack } own-stack 32768 show own-stack 0 show",
        f"block {PROF} raise {PROF} spin 5 accept 0 accept 0",
        f"block {PROF} kill {PROF} handle {PROF} plain suspend show",
        f"raise {PROF} say survived",
        "handle 9 plain handle 0 signal handle 65 signal handle 32 signal",
    ],
)
def test_the_program_sees_what_it_would_alone(stage, script):
    stage.act_as_alone(script)


@pytest.mark.parametrize("seed", range(30))
def test_any_mix_of_calls_behaves_as_alone(plain_stage, seed):
    chance = random.Random(seed)
    ways = ["plain", "once", "ignore", "signal", "default", "sysv", "sigset", "hold", "interrupt"]
    steps = []
    for _ in range(25):
        number = chance.choice([PROF, PROF, 6, 15, 17])
        step = chance.choice(["handle"] * 4 + ["block", "unblock", "raise", "accept", "show"])
        steps += {
            "handle": [f"handle {number} {chance.choice(ways)}"],
            "show": ["show"],
        }.get(step, [f"{step} {number}"])
    # A blocked signal can merge with a sample. Past the first tick, the next is up to 1 s away,
    # so that is rare, and will not happen twice in a row as a fault would.
    script = f"limit core 0 spin 20 {' '.join(steps)} show"
    try:
        plain_stage.act_as_alone(script, CPUPROFILE_FREQUENCY=1)
    except AssertionError:
        plain_stage.act_as_alone(script, CPUPROFILE_FREQUENCY=1)


def test_no_pending_sample_swallows_the_programs_own_signal(plain_stage):
    plain_stage.act_as_alone(f"repeat 500 {{ block {PROF} raise {PROF} accept 0 unblock {PROF} }}")
    for _ in range(20):
        plain_stage.act(f"raise {PROF} say survived", status=-PROF, CPUPROFILE_FREQUENCY=250)


def test_a_thread_that_waits_for_any_signal_gets_no_sample(stage):
    script = "block 0 background { pause 30 kill 15 } sigwait 0"
    assert stage.act(script, CPUPROFILE_REALTIME=1).stdout == "accepted 15\n"


def test_threads_that_block_everything_are_sampled(stage):
    stage.act("block 0 thread { work } more")
    stage.assert_profiled("work", "more")


@pytest.mark.parametrize("how", ["default", "ignore", "plain"])
def test_sampling_outlasts_the_programs_disposition(stage, how):
    stage.act_as_alone(f"handle {PROF} {how} work")
    stage.assert_profiled("work")


@pytest.mark.parametrize("ours", [None, 40, "SIGALRM"])
def test_the_program_keeps_its_own_timers(stage, ours):
    stage.act_as_alone("own-timers work", CPUPROFILE_TIMER_SIGNAL=ours)
    stage.assert_profiled("work")


def test_python_gets_its_keyboard_interrupt(stage):
    code = """if True:
        import os, signal
        try:
            os.kill(os.getpid(), signal.SIGINT)
            signal.pause()
        except KeyboardInterrupt:
            print("met")"""
    default = ["env", "--default-signal=INT"]
    assert stage.run(*default, DEBIAN_PYTHON, "-S", "-c", code).stdout == "met\n"


def test_a_shell_keeps_its_traps(stage):
    script = "trap 'echo hup' HUP; trap 'echo bye' EXIT; kill -HUP $$; kill $$; echo no"
    assert stage.run("bash", "-c", script, status=-15).stdout == "hup\nbye\n"
    assert comment(stage.dumps()[-1], "reason") == "Killed by SIGTERM"


@pytest.mark.parametrize("before", ["", "block 0", "handle 12 plain"])
def test_an_idle_program_dumps_on_a_signal(stage, before):
    idle = f"background {{ wait }} await {stage.heap}.0001.heap"
    script = f"single-threaded {before} work {idle} more"
    with stage.start(script, HEAPPROFILESIGNAL=12) as process:
        process.send_signal(12)
        assert process.wait(60) == 0
        assert ("caught 12" in process.stdout.read()) == ("handle" in before)
    first, last = stage.dumps()
    assert comment(first, "reason") == "signal"
    assert (heap_work(first), heap_work(last)) == ({"work"}, {"work", "more"})


def test_dumps_by_signal_in_the_middle_of_malloc(stage):
    busy = f"background {{ allocate {FOREVER} }}"
    script = f"work {busy} {busy} handle 15 exit background {{ wait }} allocate {FOREVER}"
    with stage.start(script, HEAPPROFILESIGNAL=12, HEAP_PROFILE_ALLOCATION_INTERVAL=0) as process:
        for number in range(1, 21):
            process.send_signal(12)
            wait_until(lambda: len(stage.dumps()) >= number)
        process.terminate()
        assert process.wait(60) == 5
    assert len(stage.dumps()) == 21 and all(map(is_whole, stage.dumps()))
    stage.assert_profiled("work")


def test_an_idle_program_dumps_on_time_counted_from_the_start(stage):
    with stage.start("work wait", HEAP_PROFILE_TIME_INTERVAL="200ms") as process:
        wait_until(lambda: len(stage.dumps()) >= 3)
        assert finish(process) == 0
    for number, path in enumerate(stage.dumps()[:3], 1):
        assert comment(path, "reason") == "200 ms since the last dump"
        assert int(comment(path, "time")) - int(comment(path, "start")) > (number - 0.5) * 200e6


def test_a_signal_switches_cpu_profiling(stage):
    script = "spin 10 raise 10 work raise 10 spin 10 raise 10 more"
    result = stage.act(script, CPUPROFILESIGNAL=10)
    assert "Using signal 10 as cpu profiling switch" in result.stderr
    assert stage.names() == ["app.0001.heap", "app.prof.0", "app.prof.1"]
    assert (cpu_work(f"{stage.cpu}.0"), cpu_work(f"{stage.cpu}.1")) == ({"work"}, {"more"})
    assert "spin_step" not in functions(f"{stage.cpu}.0")


def test_switching_races_with_samples_and_threads(stage):
    busy = f"background {{ repeat {FOREVER} {{ thread {{ allocate 500 }} }} }}"
    switch = "repeat 100 { raise 10 allocate 300 }"
    result = stage.act(f"{busy} background {{ {switch} }} {switch} spin 10", CPUPROFILESIGNAL=10)
    profiles = list(stage.directory.glob("app.prof.*"))
    assert len(profiles) >= 50 and all(map(is_whole, profiles)) and not complaints(result)
