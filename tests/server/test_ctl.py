"""hotheap ctl, and the socket behind it."""

import os
import signal
import socket
from contextlib import ExitStack
from pathlib import Path

import pytest
from harness import CPU_LIBRARY, LIBRARY, TOOL, dumps, hotheap, needs_root, run, wait_until
from server.rig import NOBODY, OTHER_USER, PATIENT, controlled, self_values


def read_all(client):
    with client, client.makefile("rb") as stream:
        return stream.read()


def test_control_alone_profiles_the_heap_and_leaves_no_trace(rig):
    patient = rig.start(PATIENT, env={"LD_PRELOAD": LIBRARY, "HOTHEAP_CONTROL": 1})
    patient.tell("hoard 50000")
    patient.tell("churn 2000000")  # past the first of a series' dumps
    status = patient.status()
    assert (status["program"], status["heap"], status["cpu"]) == (str(PATIENT), "on", "off")
    assert 50e6 <= int(status["in-use-bytes"]) < 55e6
    assert patient.heap()["hoard"] == pytest.approx(50e6, rel=0.5)
    assert patient.process.communicate("quit 7\n") == ("", "")
    assert patient.process.returncode == 7
    assert not list(rig.directory.iterdir())


def test_dumps_form_a_series(rig, patient):
    first = patient.ctl("dump").stdout
    patient.tell("hoard 50")
    second = patient.ctl("dump").stdout
    prefix = rig.directory / socket.gethostname() / f"patient.{patient.pid}"
    assert [first, second] == [f"{prefix}.0001.heap\n", f"{prefix}.0002.heap\n"]
    assert self_values(first.strip())["hoard"] == 300_000
    assert self_values("--base", first.strip(), prefix) == {"hoard": 50_000}


def test_a_process_with_files_of_its_own_writes_them(rig):
    patient = rig.patient(HEAPPROFILE="my heap", CPUPROFILE="my cpu")
    patient.tell("hoard 10")
    patient.tell("spin")
    assert patient.ctl("dump").stdout == f"{rig.directory}/my heap.0001.heap\n"
    patient.status("heap-off")
    assert self_values(dumps(rig.directory / "my heap")[1])["hoard"] == 10_000
    patient.await_samples()
    assert patient.ctl("cpu-off").stdout == f"{rig.directory}/my cpu\n"
    assert self_values(rig.directory / "my cpu")["burn"] > 0


def test_heap_off_and_on_start_from_nothing(patient):
    assert patient.status("heap-off")["heap"] == "off"
    assert "the heap profiler is off" in patient.ctl("dump", status=1).stderr
    patient.tell("hoard 5")
    assert patient.status("heap-on")["heap"] == "on"
    patient.tell("hoard 20")
    assert patient.heap() == {"hoard": 20_000}
    patient.tell("free")
    assert patient.heap() == {}


@pytest.mark.parametrize("library", [LIBRARY, CPU_LIBRARY], ids=["both", "cpu"])
def test_cpu_profiles_replace_no_earlier_one(rig, library):
    patient = rig.patient(library=library)
    patient.tell("spin")
    assert "the CPU profiler is off" in patient.ctl("cpu-off", status=1).stderr
    assert not list(rig.directory.iterdir())
    path = rig.directory / "out" / socket.gethostname() / "patient.prof"
    contents = []
    for _ in range(2):
        for _ in range(2):
            assert f"cpu-on-file: {path}\n" in patient.ctl("cpu-on", "--output-dir", "out").stdout
        patient.await_samples()
        assert patient.ctl("cpu-off", "--output-dir", "out").stdout == f"{path}\n"
        values = self_values(path)
        assert max(values, key=values.get) == "burn"
        contents.append(path.read_bytes())
    assert Path(f"{path}.1").read_bytes() == contents[0]
    assert sorted(path.parent.iterdir()) == [path, Path(f"{path}.1")]


@pytest.mark.parametrize("ending", ["quit", "exec", "SIGTERM", "SIGKILL"])
def test_a_cpu_profile_outlives_the_process(rig, patient, ending):
    path = rig.directory / socket.gethostname() / "patient.prof"
    patient.tell("close")
    if os.geteuid() == 0:  # so that the process itself could write no file there
        patient.tell("setuid 12345")
    patient.tell("spin")
    patient.ctl("cpu-on")
    patient.await_samples()
    if ending == "SIGKILL":
        wait_until(lambda: "burn" in hotheap("top", path, status=None).stdout)
    if ending.startswith("SIG"):
        patient.process.send_signal(signal.Signals[ending])
    else:
        patient.process.communicate(ending + "\n", timeout=30)
    patient.process.wait(30)
    assert self_values(path)["burn"] >= 40e6


def test_a_profile_outlives_a_directory_that_cannot_be_made(rig, patient):
    (rig.directory / "file").touch()
    assert "cannot write to" in patient.ctl("cpu-on", "--output-dir", "file", status=1).stderr
    patient.ctl("cpu-on")
    assert "cannot write to" in patient.ctl("cpu-off", "--output-dir", "file", status=1).stderr
    assert patient.status()["cpu"] == "on"


def test_release_lowers_resident_memory(rig):
    def resident():
        return int(Path(f"/proc/{patient.pid}/statm").read_text().split()[1]) * os.sysconf(
            "SC_PAGE_SIZE"
        )

    patient = rig.patient()
    patient.tell("hoard 30000")
    patient.tell("free")
    before = resident()
    assert int(patient.status("release")["released-bytes"]) > 20e6
    assert before - resident() > 20e6


def test_parent_and_child_answer_for_themselves(patient):
    parent = patient.pid
    with patient.connect(b"cpu\n"):
        wait_until(lambda: patient.status()["timed-request"] == "on")
        child = patient.pid = patient.tell("fork")
        patient.tell("hoard 40")
        assert patient.heap()["hoard"] == 340_000
        assert patient.status()["timed-request"] == "off"
        assert sorted(os.listdir(f"/proc/{child}/fd")) == ["0", "1", "2"]
    patient.pid = parent
    assert patient.heap()["hoard"] == 300_000
    patient.tell("quit")
    assert "it is not running" in hotheap("ctl", child, status=1).stderr
    assert patient.heap()["hoard"] == 300_000


def test_exec_gives_a_new_socket(patient):
    patient.status()
    assert patient.tell("exec") == patient.pid
    patient.tell("hoard 1")
    assert patient.heap()["hoard"] == 1000


def test_descriptors_are_the_programs_own(patient):
    with patient.connect():
        patient.status()
        assert patient.tell("open") == 3
        patient.tell("close")
        assert patient.tell("open") == 2
        assert patient.heap()["hoard"] == 300_000


def test_the_helper_keeps_no_process_alive(patient):
    patient.status()
    patient.send("leave")
    assert patient.process.wait(30) == 0


def test_stalled_clients_hold_up_nobody(patient):
    patient.tell("branch 12")  # for an answer that is larger than a socket's buffer
    with ExitStack() as stalled:
        for request in [b"", b"sta", b"heap\n"] * 6:
            stalled.enter_context(patient.connect(request))
        slow = patient.connect(b"heap\n")
        slow.recv(1, socket.MSG_PEEK)
        patient.tell("hoard 1")
        assert patient.heap()["hoard"] == 301_000
        head, body = read_all(slow).split(b"\n", 1)
        assert head == b"ok %d" % len(body) and len(body) > 500_000
        assert self_values("-", input=body, text=False)["hoard"] == 300_000


def test_sampling_ends_with_its_client(patient):
    with patient.connect(b"cpu\n"):
        wait_until(lambda: patient.status()["timed-request"] == "on")
        assert read_all(patient.connect(b"cpu\n")).startswith(b"error another")
        assert patient.status()["timed-request"] == "on"
    wait_until(lambda: patient.status()["timed-request"] == "off")


def test_nonsense_is_refused(patient):
    assert read_all(patient.connect(b"dance\n")).startswith(b"error ")
    assert read_all(patient.connect(b"x" * 32)) == b""
    assert patient.status()["heap"] == "on"


def test_a_socket_with_the_right_name_is_not_enough(rig):
    patient = rig.patient(HOTHEAP_CONTROL=0)
    with socket.socket(socket.AF_UNIX) as impostor:
        impostor.bind(f"\0hotheap/{patient.pid}/1")
        impostor.listen(1)
        assert "HOTHEAP_CONTROL=1" in patient.ctl("status", status=1).stderr
    assert os.listdir(f"/proc/{patient.pid}/task") == [str(patient.pid)]


@needs_root
def test_only_the_owner_and_root_are_admitted(rig, public):
    def ctl(user, status):
        return run(public / TOOL.name, "ctl", patient.pid, "heap-off", status=status, **user)

    patient = rig.start(*controlled(public / LIBRARY.name), public / PATIENT.name)
    assert "only the process's owner and root" in ctl(NOBODY, 1).stderr
    assert patient.tell("setuid 65534") == 0
    assert "only the process's owner and root" in ctl(OTHER_USER, 1).stderr
    assert patient.status()["heap"] == "on"
    assert "heap: off" in ctl(NOBODY, 0).stdout


@needs_root
def test_a_process_in_other_namespaces(rig):
    container = ["unshare", "--net", "--pid", "--mount-proc", "--kill-child"]
    patient = rig.start(*container, *controlled(), PATIENT)
    assert patient.pid == 1
    outer = patient.process.pid
    patient.pid = int(Path(f"/proc/{outer}/task/{outer}/children").read_text())
    patient.tell("hoard 3")
    assert patient.heap()["hoard"] == 3000
    assert rig.serve(patient).values("/debug/pprof/heap")["hoard"] == 3000


@pytest.mark.parametrize(
    "words, complaint",
    [
        ([], "give a PID"),
        (["me"], "me is not a process number"),
        (["0"], "0 is not a process number"),
        ([os.getpid(), "dance"], "one of status"),
        ([os.getpid(), "cpu-off", "-o", "x"], "--output is for dump"),
    ],
)
def test_mistakes(words, complaint):
    assert complaint in hotheap("ctl", *words, status=2).stderr
