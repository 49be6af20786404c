"""hotheap run."""

import os
import pty
import shlex
import shutil
import signal
import subprocess

import pytest

from harness import BUILD, DEBIAN_PYTHON, LIBRARY, TOOL, dumps, hotheap, report, rows_by_name, run

SERVER = BUILD / "bin" / "leaky-server"


@pytest.fixture(autouse=True)
def in_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def variable(name, *options, **settings):
    return hotheap("run", "-q", *options, "printenv", name, status=None, **settings).stdout.strip()


def test_both_profilers_run_by_default():
    result = hotheap("run", SERVER, 0.1)
    served = int(result.stdout.removeprefix("served ").removesuffix(" requests\n"))
    (dump,) = dumps("hotheap-leaky-server/heap")
    assert "open_session" in rows_by_name(report("top", dump))
    assert served > 0
    assert "open_session" in result.stderr
    assert "CPU profile hotheap-leaky-server/cpu.prof" in result.stderr


def test_a_directory_stands_for_what_was_written_in_it():
    hotheap("run", "--heap", "both/", "--cpu", "both/", SERVER, 0.1)
    hotheap("run", "--cpu", "one/", SERVER, 0.1)
    assert report("leaks", "both") == report("leaks", "both/heap")
    assert report("top", "both/") == report("top", "both/heap")
    assert report("top", "one") == report("top", "one/cpu.prof")


def test_exact_counts_every_allocation():
    served = int(hotheap("run", "--exact", "--heap", "heap", SERVER, 0.1).stdout.split()[1])
    assert rows_by_name(report("top", "--value", "alloc_objects", "heap"))[
        "parse_request"]["flat"] == served
    assert variable("HOTHEAP_SAMPLE", "--exact") == "exact"


def test_suggested_commands_can_be_pasted():
    result = hotheap("run", "--heap", "it's new/a b", "--cpu", "./-c $x", SERVER, 0.3,
                     env={"HEAP_PROFILE_INUSE_INTERVAL": "4k", "HOTHEAP_KEEP": 4})
    lines = result.stderr.partition("Next:\n")[2].splitlines()
    assert [line.split()[1] for line in lines] == ["diff", "leaks", "top", "graph"]
    for line in lines[:3]:
        hotheap(*shlex.split(line)[1:])


def test_naming_one_profiler_leaves_the_other_off(tmp_path):
    assert variable("CPUPROFILE", "--heap", "heap") == ""
    assert variable("HEAPPROFILE", "--cpu", "cpu") == ""
    assert variable("HEAPPROFILE", env={"CPUPROFILE": "cpu"}) == ""
    assert variable("HEAPPROFILE", "--heap", "new/") == f"{tmp_path}/new/heap"
    assert variable("HEAP_PROFILE_TIME_INTERVAL", "--every", "5m") == "5m"
    assert "libhotheap_cpu.so" in variable("LD_PRELOAD", "--cpu", "cpu")


def test_other_preloaded_libraries_stay():
    preload = variable("LD_PRELOAD", env={"LD_PRELOAD": "libm.so.6"})
    assert preload == f"{LIBRARY}.0:libm.so.6"


def test_arguments_streams_and_status_are_the_commands():
    script = 'cat; echo "$@"; ls /proc/$$/fd; exit 7'
    command = ["sh", "-c", script, "sh", "--help", "--", "--heap"]
    result = hotheap("run", "--quiet", *command, input="text\n", status=7)
    assert result.stdout == run(*command, input="text\n", status=7).stdout
    assert "heap" not in result.stderr.lower()


def test_summary_follows_the_child_that_did_the_work():
    result = hotheap("run", "--heap", "heap", "sh", "-c", f"cd /; {SERVER} 0.1; true")
    assert "the largest of 2 processes" in result.stderr
    assert len(list(os.scandir())) == 2


def start(script, **options):
    process = subprocess.Popen([TOOL, "run", "--", DEBIAN_PYTHON, "-uc", script], text=True,
                               stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)
    assert process.stdout.readline() == "ready\n"
    return process


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1])
def test_a_signal_is_passed_on_and_ends_both(number):
    process = start("import time; print('ready'); time.sleep(60)",
                    preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
    process.send_signal(number)
    process.communicate(timeout=30)
    assert process.returncode == -number
    assert dumps("hotheap-python3/heap") or number == signal.SIGUSR1


def test_ctrl_c_arrives_once():
    script = """
from signal import *
pthread_sigmask(SIG_BLOCK, {SIGINT, SIGTERM})
print('ready')
while (info := sigwaitinfo({SIGINT, SIGTERM})).si_signo == SIGINT:
    print('from', info.si_pid)
"""
    terminal, line = pty.openpty()

    def take_terminal():
        os.setsid()
        os.close(os.open(os.ttyname(line), os.O_RDWR))

    process = start(script, preexec_fn=take_terminal)
    process.send_signal(signal.SIGSTOP)  # or a second SIGINT could merge with the first
    os.write(terminal, b"\x03")
    assert process.stdout.readline() == "from 0\n"
    process.send_signal(signal.SIGCONT)
    process.terminate()
    assert process.communicate(timeout=30)[0] == ""
    assert process.returncode == 0


def test_ignored_signals_stay_ignored():
    def ignore():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)

    hotheap("run", "sh", "-c", "kill -HUP $$; exit 5", preexec_fn=ignore, status=5)


def test_commands_that_cannot_run(tmp_path):
    assert "name a command" in hotheap("run", status=2).stderr
    assert "cannot run absent: No such file" in hotheap("run", "absent", status=127).stderr
    assert os.listdir() == []
    (tmp_path / "text").touch()
    assert "Permission denied" in hotheap("run", "./text", status=126).stderr
    assert "cannot write to text/x" in hotheap("run", "--cpu", "text/x/y", "true", status=1).stderr


def test_a_static_program_is_named_as_the_cause(tmp_path):
    run("cc", "-static", "-xc", "-", input="int main(void) { return 0; }")
    (tmp_path / "cpu.prof").write_text("from an earlier run")
    os.utime("cpu.prof", (0, 0))
    assert "static" in hotheap("run", "--cpu", "cpu.prof", "./a.out").stderr


def test_a_missing_library_is_named(tmp_path):
    (tmp_path / "bin").mkdir()
    lonely = shutil.copy(TOOL, "bin/hotheap")
    assert "libhotheap.so.0 is missing" in run(lonely, "run", "true", status=1).stderr
