"""The error of a change counts only the samples that came or went, however dumps are fetched."""

import math
import re
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from harness import hotheap, report, rows_by_name, wait_until

BLOCK, INTERVAL = 1000, 4096
# Each sample of a block stands for this many bytes, and adds this much variance.
SAMPLE = BLOCK / -math.expm1(-BLOCK / INTERVAL)
VARIANCE = SAMPLE * (SAMPLE - BLOCK)


def error_of(sampled_bytes):
    return pytest.approx(1.96 * math.sqrt(round(sampled_bytes / SAMPLE) * VARIANCE), rel=1e-4)


def hoard(command, *arguments):
    return rows_by_name(report(command, *arguments))["hoard"]


@pytest.fixture
def patient(rig):
    patient = rig.patient(HOTHEAP_SAMPLE=INTERVAL, HEAPPROFILE="app")
    patient.tell("hoard 5000")
    return patient


@pytest.fixture
def fetch(rig, patient, server):
    files = []

    def fetch(source):
        file = rig.directory / f"fetched{len(files)}"
        files.append(file)
        if source == "numbered":
            return rig.directory / patient.ctl("dump").stdout.strip()
        if source == "exported":
            hotheap("export", "--format=pprof", "-o", file, server.url + "/pprof/heap")
        else:
            file.write_bytes(server.get(source))
        return file

    return fetch


@pytest.mark.parametrize(
    "first, second",
    [
        ("/pprof/heap", "/pprof/heap"),
        ("numbered", "/pprof/heap"),
        ("/pprof/heap", "numbered"),
        ("/debug/pprof/heap", "/debug/pprof/heap"),
        ("exported", "exported"),
        ("numbered", "/debug/pprof/heap"),
        ("/debug/pprof/heap", "/pprof/heap"),
        ("exported", "numbered"),
        ("/debug/pprof/heap", "exported"),
    ],
)
def test_shared_samples_cancel(patient, fetch, first, second):
    old = fetch(first)
    patient.tell("hoard 200")
    fetch("numbered")
    patient.tell("hoard 200")
    grown = fetch(second)
    change = hoard("diff", old, grown)
    assert change["error"] == error_of(change["flat"]) == hoard("diff", grown, old)["error"]
    assert hoard("diff", "--value=alloc_space", old, grown)["error"] == error_of(change["flat"])

    patient.tell("free")
    patient.tell("hoard 1000")
    renewed = fetch(second)
    came_or_went = hoard("top", grown)["flat"] + hoard("top", renewed)["flat"]
    assert hoard("diff", grown, renewed)["error"] == error_of(came_or_went)


def test_a_timed_change_has_the_error_of_its_own_samples(rig, patient, server):
    file = rig.directory / "change"

    def grown_in_time():
        with ThreadPoolExecutor() as pool:
            answer = pool.submit(server.get, "/debug/pprof/heap?seconds=0.2")
            wait([answer], 0.1)
            patient.tell("hoard 200")
        file.write_bytes(answer.result())
        row = rows_by_name(report("top", file)).get("hoard")
        return row if row and row["flat"] > 100 * BLOCK else None

    # Blocks that come during a dump may count twice. The steady heap would make the error 7 times
    # as large.
    change = wait_until(grown_in_time)
    assert 0.9 < change["error"] / error_of(change["flat"]).expected < 3


def test_a_forked_child_counts_its_own_generations(rig, patient, server):
    server.get("/pprof/heap")
    patient.pid = patient.tell("fork")
    try:
        child = rig.serve(patient)
        old = rig.directory / "old"
        old.write_bytes(child.get("/pprof/heap"))
        assert set(re.findall(rb"(?m)^(?:# generation:|#b \d+) (\d+)", old.read_bytes())) == {b"1"}
        patient.tell("hoard 400")
        change = hoard("diff", old, child.url + "/pprof/heap")
        assert change["error"] == error_of(change["flat"])
    finally:
        patient.tell("quit")


def test_scraping_leaves_nothing_behind(patient, server):
    def cohorts():
        return re.findall(rb"(?m)^#b .*", server.get("/pprof/heap"))

    before = cohorts()
    for _ in range(100):
        patient.tell("churn 100")
        assert cohorts() == before != []
