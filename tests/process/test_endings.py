"""Every ending leaves both profiles, and is the ending that it would have been."""

import os
import signal
import subprocess

import pytest

from harness import CPU_LIBRARY, needs_root, program, run, wait_until
from process.stage import ACTOR, FOREVER, comment, cpu_work, functions, heap_work, is_whole

FILES = ["app.0001.heap", "app.prof"]


@pytest.mark.parametrize(
    "ending",
    [
        "exit 3",
        "_exit 3",
        "_Exit 3",
        "quick_exit 3",
        "pthread_exit",
        "thread { exit 3 }",
        "abort",
        "crash",
        "overflow",
        "thread { overflow }",
        "own-stack 65536 own-stack 0 overflow",
        "raise 13",
        "handle 15 die raise 15",
        "handle 15 exit raise 15",
        "handle 6 plain abort",
        "handle 11 once crash",
        "handle 2 sysv raise 2 raise 2",
        "block 15 kill 15 say alive suspend say survived",
        "spawn raise 2",
    ],
)
def test_an_ending_leaves_profiles(stage, ending):
    stage.act_as_alone(f"limit core 0 work {ending}", HOTHEAP_CHILDREN=0)
    assert stage.names() == FILES
    stage.assert_profiled("work")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_signal_from_outside_leaves_profiles(stage, number):
    with stage.start(f"handle {number} default work wait") as process:
        process.send_signal(number)
        assert process.wait(60) == -number
    stage.assert_profiled("work")
    assert comment(stage.dumps()[0], "reason") == f"Killed by {number.name}"


def test_a_crash_dumps_core_as_it_would_alone(stage):
    def ending(env):
        command = [ACTOR, "limit", "core", "1000000", "crash"]
        with subprocess.Popen(command, env=env, cwd=stage.directory) as process:
            return os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)[3:]

    assert ending(stage.environment({})) == ending({})


@pytest.mark.parametrize("later", ["exit 0", "exec execv /bin/true", "raise 1"])
def test_a_fatal_signal_wins_the_race_with_a_later_ending(stage, later):
    # The CPU file is written first, so the other ending comes during the heap dump.
    script = f"many-stacks 13 background {{ raise 15 }} await {stage.cpu} {later}"
    stage.act(script, status=-15, CPUPROFILE_FREQUENCY=1)
    assert stage.names() == FILES


def test_exec_does_not_swallow_a_fatal_signal_that_another_thread_has_taken(stage):
    # The search of PATH lasts longer than the signal takes, and less long than a dump.
    execute = f"block 15 unset LD_PRELOAD exec execvp {ACTOR.name} unblock 15 pause 9000"
    script = f"many-stacks 14 background {{ pause 9000 }} wait {execute}"
    with stage.start(script, PATH="x:" * 3000 + str(ACTOR.parent)) as process:
        process.stdin.close()
        wait_until(stage.dumps)
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM


@pytest.mark.parametrize("ending, status", [("exit 3", 3), ("_exit 3", 3), ("kill 15", -15)])
def test_ending_while_threads_allocate_and_dump(stage, ending, status):
    busy = f"background {{ repeat {FOREVER} {{ allocate 100 thread {{ allocate 10 }} }} }}"
    stage.act(
        f"work {busy} {busy} await {stage.heap}.0003.heap {ending} pause 60000",
        status=status,
        HEAP_PROFILE_ALLOCATION_INTERVAL="4M",
    )
    assert all(is_whole(stage.directory / name) for name in stage.names())
    stage.assert_profiled("work")


def test_the_last_dump_sees_what_library_destructors_free(stage):
    stage.act("neighbour")
    last = stage.dumps()[-1]
    assert functions(last, "--value", "alloc_space")["neighbour_keep_until_exit"]["flat"] == 7000
    assert comment(last, "reason") == "Exiting, 0 bytes in use"


def test_the_helper_does_not_outlive_the_last_thread(stage):
    stage.act("background { pause 20 work } pthread_exit", HEAP_PROFILE_TIME_INTERVAL="1h")
    stage.assert_profiled("work")


def test_sigkill_finds_recent_and_whole_profiles(stage):
    script = f"work hold 40 spin-until {stage.cpu} background {{ wait }} allocate {FOREVER}"
    with stage.start(script, HEAP_PROFILE_TIME_INTERVAL="5ms", HOTHEAP_KEEP=2) as process:
        process.kill()
        process.wait()
    assert all(is_whole(path) for path in stage.directory.glob("app*"))
    stage.assert_profiled("work")
    assert functions(f"{stage.heap}.peak")["hold"]["flat"] >= 0.85 * (40 << 20)


def test_the_cpu_file_is_refreshed(plain_stage):
    stage = plain_stage
    never = stage.directory / "never"
    with stage.start(f"spin-until {stage.cpu} more background {{ wait }} spin-until {never}"):
        first = comment(stage.cpu, "time")
        wait_until(lambda: comment(stage.cpu, "time") != first)
        assert cpu_work(stage.cpu) == {"more"}


@pytest.mark.parametrize(
    "function",
    ["execve", "execv", "execvp", "execvpe", "execveat", "fexecve", "execl", "execle", "execlp"],
)
def test_exec_saves_the_profiles_and_continues_the_series(stage, function):
    stage.act(f"work exec {function} {ACTOR} more")
    assert stage.names() == ["app.0001.heap", "app.0002.heap", "app.prof", "app.prof.exec1"]
    assert heap_work(stage.dumps()[0]) == cpu_work(f"{stage.cpu}.exec1") == {"work"}
    stage.assert_profiled("more")


def test_a_program_without_the_library_survives_exec(stage):
    busy = f"background {{ spin {FOREVER // 10**6} }}"
    for _ in range(5):
        stage.act(f"{busy} block 0 work unset LD_PRELOAD exec execv {ACTOR} unblock 0 spin 5")
    stage.assert_profiled("work")


@pytest.mark.parametrize("path, written", [("/missing", 1), ("/etc/passwd", 2)])
def test_a_failed_exec_resumes(stage, path, written):
    stage.act_as_alone(f"work exec execv {path} more")
    assert len(stage.dumps()) == written and len(stage.names()) == written + 1
    stage.assert_profiled("work", "more")


@pytest.mark.parametrize("name", ["actor_linked", "actor_static"])
def test_the_archive_does_all_this(stage, name):
    actor = program(name)
    afterwards = "c11-thread { more } kill 15"
    script = f"thread {{ work }} fork {{ _exit 0 }} exec execvp {actor} {afterwards}"
    stage.act(script, status=-15, actor=actor, LD_PRELOAD=None)
    assert heap_work(stage.dumps()[0]) == cpu_work(f"{stage.cpu}.exec1") == {"work"}
    stage.assert_profiled("more")


def test_the_cpu_library_does_all_this(plain_stage):
    stage = plain_stage
    script = f"thread {{ work }} fork {{ _exit 0 }} exec execv {ACTOR} more kill 15"
    stage.act(script, status=-15, LD_PRELOAD=CPU_LIBRARY)
    assert stage.names() == ["app.prof", "app.prof.exec1"]
    assert (cpu_work(f"{stage.cpu}.exec1"), cpu_work(stage.cpu)) == ({"work"}, {"more"})


@pytest.fixture
def container(stage):
    """Runs a script as the first process of a PID namespace."""
    if run("unshare", "--pid", "--fork", "true", status=None).returncode:
        pytest.skip("this container may not make a PID namespace")
    command = ["unshare", "--pid", "--fork", "env", *map("=".join, stage.environment({}).items())]
    return lambda script, **options: run(*command, ACTOR, *script.split(), **options)


@needs_root
def test_the_first_process_of_a_container_stays_immune(stage, container):
    container("raise 15 work exit 3", status=3)
    stage.assert_profiled("work")


@needs_root
def test_the_workers_of_a_container_leave_profiles(stage, container):
    assert container("fork-and-tell { work raise 15 }").stdout == "status 15\n"
    stage.assert_profiled("work", suffix="_2")


@needs_root
def test_a_child_that_founds_a_container_is_not_woken_by_signals(stage, container):
    sender = "background { block 15 pause 5 kill 15 }"
    stage.act_as_alone(f"new-pid-namespace fork {{ {sender} wait-in-calls 15 show }}")
