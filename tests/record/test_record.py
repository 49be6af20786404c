"""`hotheap record` on programs with a known answer."""

import os
import re
import resource
import secrets
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

from harness import DEBIAN_PYTHON, TOOL, hotheap, program, report, run, wait_until
from record.recording import (WORKLOAD, about, needs_perf_events, open_events, reach_pause, record,
                              recording, resume, stacks, started, top)
from symbols.shop import instructions

pytestmark = needs_perf_events
PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
IS_ROOT = os.geteuid() == 0
in_kernel = pytest.mark.skipif(not IS_ROOT and PARANOID > 1, reason="may not sample the kernel")


def counts(printed):
    found = re.search(r"(\d+) samples, (\d+) lost, (\d+) with a cut stack", printed)
    return dict(zip(["samples", "lost", "cut"], map(int, found.groups())))


def test_a_command_with_its_threads_and_children(tmp_path):
    file, _ = record(tmp_path, "sh", "-c", f"'{WORKLOAD}' split 160 thread 60 child 60; true")
    assert top(file, "--focus", "^split$")["heavy"]["flat"] == about(120)
    assert top(file)["middle"]["cum"] == about(40)
    assert top(file, "--by", "thread")["side thread"]["flat"] == about(60)
    assert top(file, "--by", "command")["tmux: kid 2"]["flat"] == about(60)
    found = stacks(file)
    assert any(stack[0] == "_start" and stack[-3:] == ("main", "child", "heavy") for stack in found)
    assert any(len(stack) == 4 and stack[-2:] == ("in_thread", "light") for stack in found)


@pytest.mark.parametrize("name", ["record_workload", "record_workload_static"])
def test_stacks_are_whole_at_every_instruction(tmp_path, name):
    file, _ = record(tmp_path, "-F", 5000, program(name), "calls", 200)
    found = stacks(file, "--value", "samples", "--no-inlines")
    whole = sum(count for stack, count in found.items()
                if stack[0] == "_start" and stack[3:5] == ("main", "calls"))
    assert whole > 0.97 * sum(found.values()) > 300


def test_stacks_cross_signal_frames(tmp_path):
    file, _ = record(tmp_path, WORKLOAD, "signalled", 1)
    assert top(file, "--focus", "^in_handler$")["signalled"]["cum"] == about(40)


def test_deep_stacks_are_whole_or_counted_as_cut(tmp_path):
    file, _ = record(tmp_path, WORKLOAD, "descend", 150)
    assert any(stack[0] == "_start" and stack.count("descend") == 151 for stack in stacks(file))

    file, printed = record(tmp_path, "--stack-bytes", 8192, WORKLOAD, "descend", 150)
    assert top(file)["[cut stack]"]["cum"] == about(40)
    assert top(file, "--value", "samples")["[cut stack]"]["cum"] == counts(printed.stderr)["cut"]


def test_python_has_whole_stacks(tmp_path):
    script = "import ast, json, time\nwhile time.process_time() < 0.2: ast.dump(ast.parse('f(1)'))"
    file, _ = record(tmp_path, DEBIAN_PYTHON, "-c", script)
    parsed = report("top", file)
    assert top(file)["Py_BytesMain"]["cum"] > 0.95 * parsed["total"]


def test_go_pprof_needs_no_option_or_binary_for_the_names(tmp_path):
    copy = tmp_path / "renamed"
    run("objcopy", "--strip-debug", "--remove-section=.note.gnu.build-id",
        "--redefine-sym=heavy=_RNvCs1234_4shop5heavy", "--redefine-sym=split=split.lto_priv.0",
        WORKLOAD, copy)
    file, _ = record(tmp_path, copy, "split", 60)
    copy.unlink()
    shown = run("go", "tool", "pprof", "-top", file).stdout
    assert {"shop::heavy", "split", "main"} <= set(shown.split()) & set(top(file))


def test_without_call_chains(tmp_path):
    file, _ = record(tmp_path, "--no-call-chains", WORKLOAD, "split", 60)
    found = stacks(file, "--no-inlines")
    assert {len(stack) for stack in found} == {1}
    assert found["heavy", ] == about(45)


def test_each_event_has_a_column(tmp_path):
    file, _ = record(tmp_path, "-e", "cpu-clock,faults", "-e", "major-faults", WORKLOAD,
                     "split", 60, "touch", 30000)
    assert top(file)["split"]["cum"] == about(60)
    assert top(file, "--event", "page-faults")["touch"]["flat"] == pytest.approx(30000, rel=0.6)
    assert report("top", file, "--event", "major-faults")["total"] < 1000


@pytest.mark.parametrize("period", [1, 10])
def test_a_fixed_period_counts_exactly(tmp_path, period):
    file, _ = record(tmp_path, "-e", "page-faults", "-c", period, "--no-call-chains", "-m", 128,
                     "--wakeup", 100, WORKLOAD, "touch", 1500)
    # Each CPU counts towards the next sample by itself.
    slack = (period - 1) * os.cpu_count() + 2
    assert top(file)["touch"]["flat"] == pytest.approx(1500, abs=slack)


@in_kernel
def test_context_switches_have_user_stacks(tmp_path):
    file, _ = record(tmp_path, "-e", "context-switches", "-c", 1, WORKLOAD, "nap", 50)
    assert 45 <= top(file)["nap"]["cum"] <= 100
    assert "[kernel]" not in top(file, "--by", "module")


@in_kernel
def test_kernel_frames_sit_on_user_stacks(tmp_path):
    file, _ = record(tmp_path, "--kernel", WORKLOAD, "kernel", 80)
    assert top(file, "--focus", "^(vfs|ksys)_read$")["in_kernel"]["cum"] == about(70)

    file, _ = record(tmp_path, "--kernel", "--no-user", WORKLOAD, "kernel", 40, "split", 40)
    assert list(top(file, "--by", "module")) == ["[kernel]"]


def test_running_processes_with_the_threads_and_children_they_have(tmp_path):
    script = """if 1:
        import os, subprocess, sys, threading, time
        def spin():
            sys.stdin.readline()
            while time.thread_time() < 0.06:
                sum(range(10000))
        child = subprocess.Popen([sys.argv[1], "pause", "1", "split", "60"], stdin=subprocess.PIPE)
        thread = threading.Thread(target=spin)
        thread.start()
        os.write(1, b"started\\n")
        thread.join()
        child.communicate()
    """
    file = tmp_path / "out.pb.gz"
    with started(DEBIAN_PYTHON, "-c", script, WORKLOAD) as first, \
            started(WORKLOAD, "pause", 1, "thread", 60) as second:
        for process in [first, first, second]:
            reach_pause(process)
        with recording(file, "--pid", f"{first.pid},{second.pid}") as recorder:
            resume(first)
            resume(second)
            assert recorder.wait(50) == 0
    assert top(file)["split"]["cum"] == about(60)
    assert top(file)["in_thread"]["cum"] == about(60)
    assert top(file, "--command", "python")["start_thread"]["cum"] == about(60)


def test_a_name_finds_old_and_new_processes_until_ctrl_c(tmp_path):
    # Longer than the kernel keeps, and the other differs only past that length.
    name = f"a {secrets.token_hex(10)}"
    wanted, other = tmp_path / name, tmp_path / f"{name}x"
    wanted.symlink_to(WORKLOAD)
    other.symlink_to(WORKLOAD)
    file = tmp_path / "out.pb.gz"
    with started(wanted, "pause", 1, "split", 60, "child", 60) as old, \
            started(other, "pause", 1, "calls", 20) as bystander:
        reach_pause(old)
        reach_pause(bystander)
        with recording(file, "--name", name, "--scan-interval", 10) as recorder:
            per_process = open_events(recorder) // 2  # the rest own the rings
            with started(wanted, "pause", 1, "thread", 60) as new:
                wait_until(lambda: open_events(recorder) == 3 * per_process)
                for process in [old, new, bystander]:
                    resume(process)
                    process.wait(50)
            wait_until(lambda: open_events(recorder) == per_process)
            recorder.send_signal(signal.SIGINT)
            assert recorder.wait(50) == 0
    rows = top(file)
    assert [rows[name]["cum"] for name in ["split", "child", "in_thread"]] == [about(60)] * 3
    assert "calls" not in rows


def test_lost_samples_are_counted(tmp_path):
    file = tmp_path / "out.pb.gz"
    with started(WORKLOAD, "pause", 1, "touch", 3000) as workload:
        reach_pause(workload)
        with recording(file, "-p", workload.pid, "-e", "faults", "-c", 1, "-m", 16) as recorder:
            recorder.send_signal(signal.SIGSTOP)
            os.waitpid(recorder.pid, os.WUNTRACED)
            resume(workload)
            workload.wait(50)
            recorder.send_signal(signal.SIGCONT)
            found = counts(recorder.stderr.read())
    assert found["lost"] > 2900
    assert found["samples"] + found["lost"] == pytest.approx(3000, abs=60)
    assert f"{found['lost']} samples were lost" in hotheap("top", file).stderr


def test_a_deleted_program_is_still_named(tmp_path):
    copy, file = Path(shutil.copy(WORKLOAD, tmp_path / "gone")), tmp_path / "out.pb.gz"
    with started(copy, "pause", 1, "split", 60, "pause", 2) as workload:
        reach_pause(workload)
        copy.unlink()
        shutil.copy("/bin/true", copy)
        with recording(file, "--pid", workload.pid) as recorder:
            resume(workload)
            reach_pause(workload)
            recorder.terminate()
            assert recorder.wait(50) == 0
    assert top(file)["split"]["cum"] == about(60)


def test_a_stripped_program_is_named_later_from_its_original(tmp_path):
    run("strip", "-o", tmp_path / "stripped", WORKLOAD)
    file, _ = record(tmp_path, tmp_path / "stripped", "split", 60)
    assert "split" not in top(file)
    assert top(WORKLOAD, file)["split"]["cum"] == about(60)
    (tmp_path / "stripped").unlink()
    start = instructions(WORKLOAD)["split"][0][0]
    assert top(file)[f"stripped+{start:#x}"]["cum"] == about(60)


def test_the_file_grows_with_stacks_and_not_with_time(tmp_path):
    file, printed = record(tmp_path, "-F", 10000, WORKLOAD, "split", 200)
    assert counts(printed.stderr)["samples"] > 1000
    assert file.stat().st_size < 4000


def test_the_command_keeps_its_status_and_is_ended_by_the_time_limit(tmp_path):
    record(tmp_path, WORKLOAD, "exit", 7, status=7)
    assert "no-such-program" in record(tmp_path, "no-such-program", status=127)[1].stderr
    file, _ = record(tmp_path, "--seconds", 0.05, "sleep", 1000)
    assert report("top", file)["unit"] == "nanoseconds"


def test_ctrl_c_leaves_a_complete_file_and_reaches_the_command(tmp_path):
    file = tmp_path / "out.pb.gz"
    with started(TOOL, "record", "-o", file, WORKLOAD, "split", 60, "pause", 1,
                 preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as recorder:
        reach_pause(recorder)
        recorder.send_signal(signal.SIGINT)
        assert recorder.wait(50) == -signal.SIGINT
    assert top(file)["split"]["cum"] == about(60)


@pytest.mark.parametrize("options, status, cause", [
    (["-e", "cpu-clocks"], 1, "the events are cpu-clock, "),
    (["-e", "cs,context-switches"], 1, "twice"),
    (["--no-user"], 1, "nothing to sample"),
    (["-m", 24], 1, "power of two"),
    (["-m", 1], 1, "more ring pages"),
    (["-F", 2_000_000_000], 1, "kernel.perf_event_max_sample_rate"),
    (["-c", 100], 1, "nanoseconds"),
    (["--stack-bytes", 70000], 1, "65528"),
    (["-o", "/no/such/directory/file"], 1, "cannot write"),
    (["-F", 10, "-c", 10], 2, "not both"),
    (["--pid", "twelve"], 2, "whole number"),
    (["--seconds", "-1"], 2, "above 0"),
])
def test_bad_settings_are_refused_before_the_command_runs(tmp_path, options, status, cause):
    mark = tmp_path / "ran"
    file, printed = record(tmp_path, *options, "--", "touch", mark, status=status)
    assert cause in printed.stderr
    assert not mark.exists() and not file.exists()


def test_targets_that_do_not_exist(tmp_path):
    assert "No such process" in record(tmp_path, "--pid", 2**31 - 1, status=1)[1].stderr
    printed = record(tmp_path, "--name", secrets.token_hex(7), "--seconds", 0.01, status=1)[1]
    assert "no process was named" in printed.stderr


def test_a_hardware_event_works_or_says_that_there_is_no_counter(tmp_path):
    file, printed = record(tmp_path, "-e", "instructions", WORKLOAD, "split", 40, status=None)
    if "not supported" in run("perf", "stat", "-e", "instructions:u", "true").stderr:
        assert printed.returncode == 1 and "no such counter" in printed.stderr
    else:
        assert top(file)["heavy"]["flat"] > 1e6


def test_the_library_in_the_example_agent():
    with started(WORKLOAD, "pause", 1, "child", 150, "thread", 50) as workload:
        reach_pause(workload)
        with started(program("record_agent"), workload.pid) as agent:
            assert "sampling" in agent.stderr.readline()
            resume(workload)
            seconds = [line.split() for line in agent.stdout]
            assert agent.wait(50) == 0
    # The filter has turned down the child, which is in heavy().
    assert sum(int(ms) for ms, _, name in seconds if name == "light") * 1e6 == about(50)
    assert "heavy" not in [name for _, _, name in seconds]


@pytest.mark.skipif(PARANOID != 2, reason="kernel.perf_event_paranoid is not 2")
class TestWithoutPrivileges:
    @pytest.fixture(scope="class")
    def home(self):
        with tempfile.TemporaryDirectory() as directory:
            os.chmod(directory, 0o777)
            shutil.copy(TOOL, directory)
            shutil.copy(WORKLOAD, directory)
            yield Path(directory)

    @staticmethod
    def record(home, *arguments, **options):
        nobody = {"user": 65534, "group": 65534, "extra_groups": []} if IS_ROOT else {}
        return run(home / TOOL.name, "record", *arguments, cwd=home, **nobody, **options).stderr

    def test_stacks_are_whole_even_with_little_locked_memory(self, home):
        self.record(home, "./record_workload", "split", 60,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_MEMLOCK, (65536, 65536)))
        assert top(home / "record.pb.gz", "--focus", "^split$")["_start"]["cum"] == about(60)

    def test_context_switches_are_counted_another_way(self, home):
        printed = self.record(home, "-e", "context-switches", "./record_workload", "nap", 50)
        assert "without stacks" in printed
        assert 45 <= report("top", home / "record.pb.gz")["total"] <= 500

    @pytest.mark.parametrize("options, setting", [
        (["--kernel"], "kernel.perf_event_paranoid is 2 and this needs 1"),
        (["-e", "cpu-migrations"], "kernel.perf_event_paranoid"),
        (["-m", 1 << 18], "kernel.perf_event_mlock_kb"),
    ])
    def test_a_refusal_names_the_setting(self, home, options, setting):
        assert setting in self.record(home, *options, "true", status=1)

    @pytest.mark.skipif(not IS_ROOT, reason="needs a process of a second user")
    def test_another_users_process_is_refused(self, home):
        with started(WORKLOAD, "pause", 1) as workload:
            assert "another user" in self.record(home, "--pid", workload.pid, status=1)

    def test_a_program_that_the_kernel_protects_is_reported(self, home):
        # The kernel treats a program that its user cannot read as it does a setuid one.
        os.chmod(shutil.copy(WORKLOAD, home / "unreadable"), 0o111)
        script = "./unreadable split 500; true"
        printed = self.record(home, "sh", "-c", script)
        assert "processes left out: 1" in printed
