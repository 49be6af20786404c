"""What hotheap serve answers, and to which real clients."""

import gzip
import re
import shutil
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import TOOL, hotheap, run, wait_until
from server.rig import PATIENT, Client, controlled, self_values


def hottest(values):
    return max(values, key=values.get)


def test_heap_routes(server):
    for path in "/pprof/heap", "/debug/pprof/heap?debug=1":
        assert server.get(path).startswith(b"heap profile:")
        assert server.values(path)["hoard"] == 300_000
    assert b"hoard" in gzip.decompress(server.get("/debug/pprof/heap"))
    live, allocated = server.values("/debug/pprof/heap"), server.values("/debug/pprof/allocs")
    assert live["hoard"] == 300_000 and "churn" not in live
    assert (allocated["hoard"], allocated["churn"]) == (300_000, 700_000)


def test_seconds_give_the_change_of_the_heap(patient, server):
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(server.values, "/debug/pprof/allocs?seconds=0.3")
        while not answer.done():
            patient.tell("churn 1")
    assert list(answer.result()) == ["churn"]


def test_growth_is_charged_to_the_stack_that_set_a_new_high(rig, patient, server):
    for order in "hoard 20000", "free", "churn 1000", "hoard 10000":
        patient.tell(order)
    assert re.match(rb"heap profile: .* @ growth\n", server.get("/pprof/growth"))
    grown = server.values("/pprof/growth")
    assert 18 << 20 <= grown["hoard"] <= 21 << 20 and "churn" not in grown
    url, env = f"{server.url}/pprof/growth", {"PPROF_TMPDIR": rig.directory}
    for pprof in (["google-pprof", "--text", "--show_bytes"],
                  ["go", "tool", "pprof", "-top", "-unit=b", "-symbolize=remote"]):
        output = run(*pprof, url, env=env, cwd=rig.directory).stdout
        assert re.search(rf"(?m)^ *{grown['hoard']}B? .* hoard$", output), output


def test_other_routes(server):
    assert b"heap: on" in server.get("/") and b"/prof-cpu-on" in server.get("/debug/pprof/")
    for family, end in ("/pprof", b"\n"), ("/debug/pprof", b""):
        assert server.get(f"{family}/cmdline") == bytes(PATIENT) + end
        assert server.get(f"{family}/symbol") == b"num_symbols: 1\n"
        assert server.get(f"{family}/symbol", method="HEAD") == b""
        leaf = re.search(rb" 300000 \[.*@ (0x\w+)", server.get("/pprof/heap"))[1]
        names = server.get(f"{family}/symbol", method="POST", body=leaf + b"+0x10+junk")
        assert names == b"0x%x\thoard\n0x10\t0x10\n" % int(leaf, 16)
    assert server.request("/debug/pprof/goroutine")[0] == 404


def test_switching_the_cpu_profiler(rig, patient):
    server = rig.serve(patient, "--output-dir", "my profiles")
    patient.tell("spin")
    assert server.request("/prof-cpu-on", "HEAD")[0] == 405
    assert server.request("/prof-cpu-off")[0] == 409
    server.get("/prof-cpu-on")
    patient.await_samples()
    path = rig.directory / "my profiles" / socket.gethostname() / "patient.prof"
    assert server.get("/prof-cpu-off", method="POST") == bytes(path) + b"\n"
    assert hottest(self_values(path)) == "burn"


def test_timed_profiles_take_turns_beside_the_programs_own(rig):
    patient = rig.patient(CPUPROFILE="own.prof", CPUPROFILE_FREQUENCY=1000)
    server = rig.serve(patient)
    patient.tell("spin")
    with ThreadPoolExecutor() as pool:
        paths = ["/pprof/profile?seconds=0.3", "/debug/pprof/profile?seconds=0.3"]
        timed = list(pool.map(server.values, paths))
    assert [hottest(values) for values in timed] == ["burn", "burn"]
    patient.send("quit")
    patient.process.wait(30)
    assert self_values(rig.directory / "own.prof")["burn"] >= sum(each["burn"] for each in timed)


def start_long_profile(patient, server):
    client = server.connect()
    client.sendall(b"GET /pprof/profile?seconds=600 HTTP/1.1\r\nHost: localhost\r\n\r\n")
    wait_until(lambda: patient.status()["timed-request"] == "on")
    return client


def test_a_timed_profile_ends_with_its_client_or_process(patient, server):
    start_long_profile(patient, server).close()
    wait_until(lambda: patient.status()["timed-request"] == "off")
    with start_long_profile(patient, server):
        patient.send("quit")
        assert server.process.wait(30) == 0
    assert "has ended" in server.process.stderr.read()


def test_names_survive_exec_and_deletion(rig):
    copy = Path(shutil.copy(PATIENT, rig.directory))
    run("objcopy", "--only-keep-debug", copy, f"{copy}.debug")
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={copy}.debug", copy)
    patient = rig.start(*controlled(), copy)
    server = rig.serve(patient)
    server.get("/")
    patient.tell("exec")
    patient.tell("hoard 2")
    copy.unlink()
    assert server.values("/debug/pprof/heap")["hoard"] == 2000


def test_a_stripped_program_that_was_started_through_a_link(rig):
    run("strip", PATIENT, "-o", rig.directory / "bare")
    (rig.directory / "my service").symlink_to("bare")
    patient = rig.start(*controlled(), "./my service")
    patient.tell("hoard 2")
    plain = hotheap("top", rig.serve(patient).url + "/debug/pprof/heap").stderr
    assert f"{rig.directory}/bare is stripped" in plain
    server = rig.serve(patient, PATIENT)
    assert server.values("/debug/pprof/heap")["hoard"] == 2000
    server.get("/prof-cpu-on")
    assert server.get("/prof-cpu-off").endswith(b"/my service.prof\n")


def test_generated_code_is_named_from_a_growing_map(rig, patient):
    perf_map = rig.directory / "perf.map"
    perf_map.write_text("1000 10 first\n")
    server = rig.serve(patient, "--perf-map", perf_map)
    assert server.get("/pprof/symbol", method="POST", body=b"0x1004") == b"0x1004\tfirst\n"
    perf_map.write_text("1000 10 first\n2000 10 second\n")
    assert server.get("/pprof/symbol", method="POST", body=b"0x2004") == b"0x2004\tsecond\n"


def test_run_listen(rig):
    script = f'test -z "$HOTHEAP_TOKEN" && exec {PATIENT}'
    patient = rig.start(
        TOOL,
        "run",
        "--exact",
        "--listen",
        "localhost:0",
        "sh",
        "-c",
        script,
        env={"HOTHEAP_TOKEN": "secret"},
    )
    server = Client(patient.process)
    patient.tell("hoard 8")
    assert server.values("/debug/pprof/heap")["hoard"] == 8000
    assert patient.tell("open") == 3
    with server.connect() as waiting:
        waiting.sendall(b"GET /debug/pprof/heap?seconds=600 HTTP/1.1\r\nHost: localhost\r\n\r\n")
        server.get("/")
        patient.process.terminate()
        assert patient.process.wait(30) == -signal.SIGTERM


def test_a_taken_port_stops_run_before_the_program_starts(rig):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = hotheap(
            "run",
            "--listen",
            taken.getsockname()[1],
            "touch",
            "started",
            cwd=rig.directory,
            status=1,
        )
    assert "Address already in use" in result.stderr
    assert not list(rig.directory.iterdir())


def test_real_pprofs(rig, patient, server):
    go = ["go", "tool", "pprof", "-top", "-unit=b", "-nodefraction=0"]
    perl = ["google-pprof", "--text", "--show_bytes"]
    hoard = r"(?m)^ *300000B? .* hoard$"
    burn = r"(?m)^ *[1-9]\S* +(100|9\d)\b.* burn$"
    cases = [
        ([*go, "-symbolize=none", f"{server.url}/debug/pprof/heap"], hoard),
        ([*go, "-symbolize=none", f"{server.url}/debug/pprof/allocs"], r"700000B .* churn"),
        ([*go, "-symbolize=remote", f"{server.url}/pprof/heap"], hoard),
        ([*perl, f"{server.url}/pprof/heap"], hoard),
        ([*go[:4], "-symbolize=none", "-seconds=1", server.url], burn),
        ([*perl[:2], "--seconds=1", server.url], burn),
    ]
    patient.tell("spin")
    for command, wanted in cases:
        output = run(*command, env={"PPROF_TMPDIR": rig.directory}, cwd=rig.directory).stdout
        assert re.search(wanted, output), (command, output)


@pytest.mark.parametrize("address", ["", "http", "localhost", "localhost:70000", "::1:80"])
def test_bad_addresses(patient, address):
    assert "--listen takes" in hotheap("serve", patient.pid, "--listen", address, status=2).stderr
