"""Forked workers, daemons, wrappers and ranks each get their own files."""

import re

import pytest

from harness import dumps, program, wait_until
from process.stage import ACTOR, FOREVER, complaints, cpu_work, heap_work, is_whole, pids

FILES = ["app.0001.heap", "app.prof"]


def test_a_forked_worker_has_its_own_series(stage):
    result = stage.act("work fork { pid thread { more } spin 25 _exit 0 }")
    (child,) = pids(result)
    assert stage.names() == sorted([*FILES, f"app.prof_{child}", f"app_{child}.0001.heap"])
    stage.assert_profiled("work")
    assert heap_work(f"{stage.heap}_{child}.0001.heap") == {"work", "more"}
    assert cpu_work(f"{stage.cpu}_{child}") == {"more"}
    assert child not in result.stderr


def test_a_forked_worker_dumps_on_time(stage):
    script = "fork { pid wait }"
    with stage.start(script, HEAP_PROFILE_TIME_INTERVAL="20ms"):
        wait_until(lambda: list(stage.directory.glob("app_*.0002.heap")))


def test_a_daemon_and_its_parent_are_both_profiled(stage):
    (child,) = pids(stage.act("work daemon pid more", HEAPPROFILE="out/app"))
    stage.assert_profiled("work")
    assert heap_work(f"{stage.heap}_{child}.0001.heap") == {"work", "more"}
    assert cpu_work(f"{stage.cpu}_{child}") == {"more"}
    assert len(stage.names()) == 4


def test_a_child_that_does_no_work_writes_nothing(stage):
    stage.act("work unset LD_PRELOAD fork { _exit 0 } fork { exec execv /bin/true }")
    assert stage.names() == FILES


def test_a_child_that_runs_a_program_is_named_by_its_pid(stage):
    execute = f"exec execl {ACTOR}"
    script = f"fork {{ chdir / {execute} pid }} fork {{ pid spin 25 {execute} more }}"
    first, second = pids(stage.act(script, HEAPPROFILE="out/app", CPUPROFILE="out/app.prof"))
    assert len(dumps(f"{stage.heap}_{first}")) == 1
    assert len(dumps(f"{stage.heap}_{second}")) == 2
    stage.assert_profiled("more", suffix=f"_{second}")
    assert not list(stage.directory.glob("*.old-*"))


def test_spawning_leaves_the_parent_alone(stage):
    script = "handle 15 plain work vfork /bin/true vfork /missing spawn more show"
    stage.act_as_alone(script)
    assert len(stage.dumps()) == 1
    stage.assert_profiled("work", "more")


def test_children_can_be_left_out(stage):
    script = f"fork {{ more hold 200 }} fork {{ exec execl {ACTOR} more }} spawn work"
    stage.act(script, HOTHEAP_CHILDREN=0)
    assert stage.names() == FILES
    stage.assert_profiled("work")


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_a_program_that_a_wrapper_execs_keeps_the_name(stage, shell):
    stage.run("env", shell, "-c", f"cd /; exec {ACTOR} work", env={"HEAPPROFILE": "out/app"})
    assert [path.name for path in stage.dumps()] == [f"app.000{n}.heap" for n in (1, 2, 3)]
    assert not list(stage.directory.glob("*.old-*"))
    stage.assert_profiled("work")


def test_parallel_make_gives_each_job_its_files(stage, tmp_path):
    (tmp_path / "Makefile").write_text(f"all: a b c\na b c:\n\t@{ACTOR} pid work\n")
    jobs = pids(stage.run("make", "-j3"))
    assert len(set(jobs)) == 3
    for job in jobs:
        stage.assert_profiled("work", suffix=f"_{job}")


def test_a_child_with_names_of_its_own_keeps_them(plain_stage):
    stage = plain_stage
    stage.run("sh", "-c", f"HEAPPROFILE=out/other CPUPROFILE= {ACTOR} work; true")
    assert heap_work(stage.directory / "other.0001.heap") == {"work"}


def test_the_environment_stays_text_and_out_of_profiles(plain_stage):
    stage = plain_stage
    seen = stage.run("sh", "-c", "env -0; true", env={"TOKEN": "hunter2"}, text=False).stdout
    variables = dict(entry.split("=", 1) for entry in seen.decode().split("\0") if entry)
    assert variables.items() >= stage.environment({}).items()
    assert re.fullmatch(r"(\d+:)+", variables["HOTHEAP_RUN"])
    assert not any(b"hunter2" in path.read_bytes() for path in stage.directory.iterdir())


@pytest.mark.parametrize(
    "variables, suffix",
    [
        ({"PMIX_RANK": 3, "PMI_RANK": 4, "SLURM_JOB_ID": 9}, ".rank-3"),
        ({"SLURM_JOB_ID": 9, "SLURM_PROCID": 5, "PMI_RANK": 4}, ".slurmid-5"),
        ({"SLURM_JOB_ID": 9}, "_{pid}"),
        ({"OMPI_HOME": "/opt", "PMI_RANK": 4}, "_{pid}"),
        ({"PMI_RANK": 4}, ".rank-4"),
        ({"PMI_RANK": 4, "HEAPPROFILE_USE_PID": 1, "CPUPROFILE_USE_PID": "yes"}, ".rank-4_{pid}"),
    ],
)
def test_ranks_are_named_as_by_gperftools(plain_stage, variables, suffix):
    suffix = suffix.format(pid=pids(plain_stage.act("pid", **variables))[0])
    assert plain_stage.names() == sorted([f"app{suffix}.0001.heap", f"app.prof{suffix}"])


def test_fork_while_threads_allocate_start_end_and_dump(stage):
    def busy(steps):
        return f"background {{ repeat {FOREVER} {{ {steps} pause 0 }} }}"

    others = [
        "allocate 50 allocate-locked",
        "thread { allocate 20 }",
        "getline",
        f"flush dlopen {program('libprocess_plugin.so')} raise 12 pause 5",
    ]
    child = "allocate 50 allocate-locked thread { allocate 10 }"
    # Not exit: glibc's own lock for it may be inherited from a thread in dlclose.
    brief, dumping = f"fork {{ {child} _exit 0 }}", f"fork {{ {child} raise 12 _exit 0 }}"
    forks = f"repeat 20 {{ repeat 24 {{ {brief} }} {dumping} }}"
    result = stage.act(
        f"watch-fork {' '.join(map(busy, others))} {forks} _exit 0",
        NEIGHBOUR_WATCHES_FORK=1,
        HEAPPROFILESIGNAL=12,
        HOTHEAP_KEEP=1,
    )
    assert not complaints(result)
    assert len(list(stage.directory.glob("app_*.0002.heap"))) >= 20
    assert all(is_whole(path) for path in stage.directory.iterdir())


def test_a_large_process_forks_at_the_highest_rate(stage):
    # Copying its page tables takes several sampling periods.
    stage.act("touch 128 repeat 3 { fork { _exit 0 } } work", CPUPROFILE_REALTIME=1)
    stage.assert_profiled("work")
