"""Files are whole, stay where they were asked for, and harm nothing that was there."""

import errno
import fcntl
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from harness import needs_root, program, run
from process.stage import (
    ACTOR,
    comment,
    complaints,
    cpu_work,
    finish,
    functions,
    heap_work,
    is_whole,
    pids,
    shared_directory,
)

FILES = ["app.0001.heap", "app.prof"]
NOBODY = 65534


def archives(stage, name):
    return sorted(stage.directory.glob(f"{name}.old-*"))


def listing(directory):
    return sorted(path.name for path in directory.iterdir())


@pytest.fixture
def shared():
    with shared_directory() as directory:
        yield directory


def test_restarts_keep_every_earlier_run(stage):
    bystanders = ["app", "app.0001.heap.txt", "app.log", "app.prof.1", "app2.0001.heap"]
    for name in bystanders:
        (stage.directory / name).touch()
    day = time.strftime("%Y%m%d", time.gmtime())
    for script in ["work hold 20 raise 12", "more", "", ""]:
        stage.act(script, HEAPPROFILESIGNAL=12)
    heap, cpu = archives(stage, "app"), archives(stage, "app.prof")
    assert listing(heap[0]) == ["app.0001.heap", "app.0002.heap", "app.peak"]
    assert heap_work(heap[1] / "app.0001.heap") == cpu_work(cpu[1] / "app.prof") == {"more"}
    assert len(heap) == len(cpu) == 3
    assert heap[0].name[8:16] in (day, time.strftime("%Y%m%d", time.gmtime()))
    assert [name for name in stage.names() if ".old-" not in name] == sorted(FILES + bystanders)


def test_a_restart_after_sigkill_takes_the_name_back(stage):
    with stage.start("work raise 12 wait", HEAPPROFILESIGNAL=12):
        (stage.directory / ".app.heap.part").write_text("half")
    stage.act("more")
    assert heap_work(archives(stage, "app")[0] / "app.0001.heap") == {"work"}
    assert [name for name in stage.names() if ".old-" not in name] == FILES


@pytest.mark.parametrize("value, deleted", [("true", True), ("0", False), ("", False)])
def test_dumps_are_deleted_only_on_request(plain_stage, value, deleted):
    Path(f"{plain_stage.heap}.0007.heap.zst").touch()
    plain_stage.act("", HEAP_PROFILE_CLEANUP=value)
    assert len(plain_stage.dumps()) == 1
    assert len(archives(plain_stage, "app")) == (0 if deleted else 1)


def test_two_processes_with_one_name_keep_apart(stage):
    with stage.start("work wait") as first:
        (second,) = pids(stage.act("pid more"))
        assert finish(first) == 0
    stage.assert_profiled("work")
    stage.assert_profiled("more", suffix=f"_{second}")
    assert len(stage.names()) == 4


def test_processes_that_start_together_lose_nothing(stage):
    env = stage.environment({"PERFTOOLS_VERBOSE": -2})
    processes = [subprocess.Popen([ACTOR], env=env, stderr=subprocess.PIPE) for _ in range(20)]
    for process in processes:
        process.communicate(timeout=60)
    for pattern in ("*.heap", "app.prof*"):
        files = [path for path in stage.directory.rglob(pattern) if path.is_file()]
        writers = sorted(int(comment(path, "pid")) for path in files)
        assert writers == sorted(process.pid for process in processes)


def test_keep_leaves_the_first_and_the_last_dumps(stage):
    script = f"repeat 4 {{ raise 12 }} exec execv {ACTOR} repeat 3 {{ raise 12 }}"
    stage.act(script, HEAPPROFILESIGNAL=12, HOTHEAP_KEEP=3)
    assert [comment(path, "dump") for path in stage.dumps()] == ["1", "7", "8", "9"]


def test_zstd_dumps_hold_the_same(stage):
    stage.act("work many-stacks 11", HOTHEAP_COMPRESS="zstd")
    assert stage.names() == ["app.0001.heap.zst", "app.prof"]
    packed = stage.dumps()[0]
    run("zstd", "-dq", packed, "-o", stage.directory / "plain")
    assert heap_work(stage.directory / "plain") == {"work"}
    assert (stage.directory / "plain").stat().st_size > max(10 * packed.stat().st_size, 500000)


def test_rows_add_up_and_cumulative_counts_never_fall(stage):
    stage.act("many-stacks 13 raise 12 many-stacks 13", HEAPPROFILESIGNAL=12)
    allocated = []
    for path in stage.dumps():
        lines = re.findall(r"(\d+): (\d+) \[(\d+): (\d+)\] @ (.*)", path.read_text())
        total, *rows = [[int(number) for number in line[:4]] for line in lines]
        assert total == [sum(column) for column in zip(*rows)]
        allocated.append({line[4]: int(line[3]) for line in lines})
    assert all(allocated[1][stack] >= size for stack, size in allocated[0].items())
    if stage.env["HOTHEAP_SAMPLE"] == "exact":
        assert len(allocated[1]) == 1 + 2**13


def test_devices_and_pipes_are_written_to(stage, tmp_path):
    os.mkfifo(stage.cpu)
    stage.heap.symlink_to("/dev/null")
    with open(tmp_path / "copy", "w") as copy, subprocess.Popen(["cat", stage.cpu], stdout=copy):
        assert not complaints(stage.act("work hold 20 fork { more }"))
    assert cpu_work(tmp_path / "copy") == {"work"}
    assert stage.names() == ["app", "app.prof"] and stage.cpu.is_fifo() and stage.heap.is_symlink()


def test_standard_output_can_take_a_profile(stage, tmp_path):
    stage.run("sh", "-c", f"exec >copy; HEAPPROFILE=/dev/stdout exec {ACTOR} work")
    assert heap_work(tmp_path / "copy") == {"work"}
    result = stage.act("reopen own", HEAPPROFILE="/dev/stdout")
    assert result.stdout == (tmp_path / "own").read_text() == ""


def test_a_pipe_without_a_reader_does_not_hang_the_exit(plain_stage):
    os.mkfifo(plain_stage.cpu)
    assert len(complaints(plain_stage.act("exit 3", status=3))) == 1


@pytest.mark.parametrize("planted", ["app.0001.heap", "app.peak", "app.prof", ".app.heap.part",
                                     ".app.heap.lock", ".app.prof.cpu.part"])
@pytest.mark.parametrize("when", ["before", "during"])
def test_a_link_to_a_file_is_never_followed(plain_stage, tmp_path, planted, when):
    stage, victim = plain_stage, tmp_path / "victim"
    victim.write_text("precious")

    def plant():
        (stage.directory / planted).unlink(missing_ok=True)
        (stage.directory / planted).symlink_to(victim)

    if when == "before":
        plant()
    with stage.start("wait hold 20") as process:
        if when == "during":
            plant()
        assert finish(process) == 0
    assert victim.read_text() == "precious"
    for pattern in ("app*.heap", "app.prof*"):
        assert any(path.is_file() and is_whole(path) for path in stage.directory.glob(pattern))


@needs_root
def test_another_users_directory_link_and_pipe_are_refused(stage, shared):
    (shared / "link").symlink_to(stage.directory)
    os.mkfifo(shared / "pipe")
    for name in ("link", "pipe"):
        os.lchown(shared / name, NOBODY, NOBODY)
    reader = os.open(shared / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    result = stage.act("work", HEAPPROFILE=shared / "link/app", CPUPROFILE=shared / "pipe")
    assert os.read(reader, 100) == b"" and stage.names() == []
    os.close(reader)
    assert "app.0001.heap: Permission denied" in result.stderr


@needs_root
def test_another_users_files_are_left_alone(plain_stage, shared):
    for name in FILES:
        (shared / name).write_text("root's")
    script = f"nobody exec execl {shared / 'actor'} pid"
    shutil.copy(program("actor_static"), shared / "actor")
    names = {"HEAPPROFILE": shared / "app", "CPUPROFILE": shared / "app.prof"}
    (pid,) = pids(plain_stage.act(script, LD_PRELOAD=None, **names))
    assert listing(shared) == sorted(["actor", *FILES, f"app_{pid}.0001.heap", f"app.prof_{pid}"])


@needs_root
def test_a_program_with_raised_privileges_ignores_the_variables(plain_stage, shared):
    actor = shutil.copy(program("actor_static"), shared / "actor")
    os.chown(actor, 0, NOBODY)
    os.chmod(actor, 0o2755)
    if os.statvfs(shared).f_flag & os.ST_NOSUID:
        pytest.skip("the temporary directory is mounted nosuid")
    result = plain_stage.act("work", actor=actor, LD_PRELOAD=None, HOTHEAP_DEPTH="bad")
    assert plain_stage.names() == []
    assert [line.split()[1] for line in result.stderr.splitlines()] == ["HEAPPROFILE", "CPUPROFILE"]


def test_the_path_is_fixed_at_start(stage):
    result = stage.act("chdir / work", HEAPPROFILE="out/app", CPUPROFILE="out/app.prof")
    assert "Dumping heap profile to out/app.0001.heap (Exiting, 1000 bytes in use)" in result.stderr
    stage.assert_profiled("work")


def test_odd_names_stay_text(plain_stage):
    name = plain_stage.directory / "a b%s\n\x1b[2Jé"
    result = plain_stage.act("work", HEAPPROFILE=name, CPUPROFILE="x" * 5000)
    assert heap_work(f"{name}.0001.heap") == {"work"}
    assert "a b%s??[2Jé.0001.heap" in result.stderr
    (line,) = complaints(result)
    assert line.endswith("File name too long")


@pytest.mark.parametrize(
    "fault, error",
    [
        (f"deny openat {errno.EACCES}", errno.EACCES),
        (f"deny write {errno.ENOSPC}", errno.ENOSPC),
        (f"deny renameat {errno.EROFS}", errno.EROFS),
        ("limit file-size 100", errno.EFBIG),
        ("limit descriptors 3", errno.EMFILE),
        pytest.param("nobody", errno.EACCES, marks=needs_root),
        pytest.param("chroot out", errno.ENOENT, marks=needs_root),
    ],
)
def test_a_fault_gives_one_message_and_spares_earlier_files(stage, fault, error):
    script = f"work raise 12 {fault} more raise 12 hold 20 raise 12 say alive exit 3"
    result = stage.act(script, status=3, HEAPPROFILESIGNAL=12)
    assert result.stdout == "alive\n"
    assert complaints(result) == [
        f"Failed dumping heap profile to {stage.heap}.0002.heap: {os.strerror(error)}",
        f"Failed writing cpu profile to '{stage.cpu}': {os.strerror(error)}",
    ]
    assert [name for name in stage.names() if not name.endswith(".lock")] == ["app.0001.heap"]
    assert heap_work(stage.dumps()[0]) == {"work"}


def test_writing_resumes_when_the_directory_appears(stage, tmp_path):
    stage.directory.rmdir()
    with open(tmp_path / "log", "w") as log, stage.start("work wait", stderr=log) as process:
        told = (tmp_path / "log").read_text()
        assert f"Can't turn on cpu profiling for '{stage.cpu}': No such file" in told
        stage.directory.mkdir()
        assert finish(process) == 0
    stage.assert_profiled("work")


@pytest.mark.parametrize("fault", [f"deny mmap {errno.ENOMEM}", "limit memory 200000000 exhaust"])
def test_dumping_needs_no_fresh_memory(stage, fault):
    stage.act(f"work {fault}", HOTHEAP_COMPRESS="zstd")
    run("zstd", "-dq", stage.dumps()[-1], "-o", stage.directory / "plain")
    assert heap_work(stage.directory / "plain") == cpu_work(stage.cpu) == {"work"}


@pytest.mark.parametrize("call", ["flock", "renameat2", "close_range", "sigaltstack"])
def test_optional_system_calls_may_be_missing(stage, call):
    afterwards = f"work hold 60 await {stage.heap}.0003.heap"
    script = f"deny {call} {errno.ENOSYS} exec execv {ACTOR} {afterwards}"
    assert not complaints(stage.act(script, HEAP_PROFILE_TIME_INTERVAL="10ms"))
    stage.assert_profiled("work")
    assert functions(f"{stage.heap}.peak")["hold"]["flat"] > 30 << 20


@needs_root
def test_dropping_privileges_reaches_the_helper(stage, shared):
    script = f"nobody work await {shared}/app.0002.heap"
    stage.act(script, HEAPPROFILE=shared / "app", HEAP_PROFILE_TIME_INTERVAL="20ms")
    assert sorted(shared.glob("*.heap"))[-1].stat().st_uid == NOBODY


def test_the_program_runs_when_the_helper_cannot(stage):
    script = f"deny clone3 {errno.EAGAIN} exec execv {ACTOR} work"
    (line,) = complaints(stage.act(script, HEAP_PROFILE_TIME_INTERVAL="1h"))
    assert "no timed dumps" in line
    stage.assert_profiled("work")


def test_plain_allocation_needs_only_memory_calls(plain_stage):
    script = "sandbox kill allocate 20000 hold 100 churn 300 say alive"
    assert plain_stage.act(script, HEAPPROFILE=None, CPUPROFILE=None).stdout == "alive\n"


def test_profiling_in_a_sandbox_that_refuses_all_else(stage):
    result = stage.act("sandbox refuse work allocate 20000 hold 200 say alive exit 3", status=3)
    assert result.stdout == "alive\n"


@needs_root
def test_profiling_without_proc(stage):
    shutil.copy(program("actor_static"), stage.directory / "actor")
    script = f"chroot {stage.directory} exec execv /actor thread {{ work }} await app.0002.heap"
    names = {"HEAPPROFILE": "app", "CPUPROFILE": "app.prof", "HEAP_PROFILE_TIME_INTERVAL": "10ms"}
    assert not complaints(stage.act(script, LD_PRELOAD=None, **names))
    for path in (stage.dumps()[-1], stage.cpu):
        assert "first_work" in functions(path, stage.directory / "actor")


def test_no_descriptor_or_thread_is_kept(stage):
    script = "work single-threaded descriptors raise 12 unset LD_PRELOAD"
    alone = run(ACTOR, "descriptors").stdout
    result = stage.act(f"{script} exec execl {ACTOR} descriptors", HEAPPROFILESIGNAL=12)
    assert result.stdout == 2 * alone


def test_reused_descriptors_are_never_written_to(stage, tmp_path):
    script = "work repeat 3000 { reopen own allocate 10 } raise 12"
    stage.act(script, HEAPPROFILESIGNAL=12, HEAP_PROFILE_TIME_INTERVAL="1ms")
    assert (tmp_path / "own").read_text() == ""
    assert len(stage.dumps()) > 2 and all(map(is_whole, stage.dumps()))
    stage.assert_profiled("work")


def test_the_helper_lets_go_of_standard_error(plain_stage):
    stage = plain_stage
    script = f"wait reopen {stage.directory / 'own'} pause 60000"
    with stage.start(script, stderr=subprocess.PIPE, HEAP_PROFILE_TIME_INTERVAL="1h") as process:
        process.stdin.close()
        assert "Starting tracking" in process.stderr.read()
        assert process.poll() is None


@pytest.mark.parametrize("state", ["closed", "full"])
def test_a_pipe_on_standard_error_neither_kills_nor_stops_the_program(plain_stage, state):
    reader, writer = os.pipe()
    if state == "closed":
        os.close(reader)
    else:
        os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)))
    with plain_stage.start("work wait", stderr=writer) as process:
        assert finish(process) == 0
    plain_stage.assert_profiled("work")
