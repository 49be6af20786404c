import json
import math
import re
import signal

import pytest
from harness import dumps, hotheap, preloaded, program, report, rows_by_name, run

MIB = 1 << 20
COLUMNS = ["inuse_objects", "inuse_space", "alloc_objects", "alloc_space"]
KNOWN = program("heap_known")


@pytest.fixture
def profile(tmp_path):
    """Runs a scenario and returns its standard error and its dumps."""

    def run_scenario(*words, status=0, **variables):
        env = {"HEAPPROFILE": tmp_path / "heap", **variables}
        return preloaded(KNOWN, *words, env=env, status=status).stderr, dumps(tmp_path / "heap")

    return run_scenario


def columns_by_function(dump):
    tables = [rows_by_name(report("top", "--value", column, dump)) for column in COLUMNS]
    assert all(row["error"] == 0 for table in tables for row in table.values())
    return {name: [table.get(name, {"flat": 0})["flat"] for table in tables] for name in tables[2]}


def totals(dump):
    return [int(number) for number in re.findall(r"\d+", dump.read_text().split("\n", 1)[0])]


def test_a_small_program_gets_exact_numbers_by_default(profile):
    found = columns_by_function(profile("small")[1][-1])
    other = 77 + 1000 + 4 * MIB + 23 + 3000 * MIB
    assert found["keeps"] == [3000, 301500, 3000, 301500]
    assert found["frees"] == [0, 0, 6000, 300000]
    assert found["other_calls"] == [6, other, 6, other]
    assert found["first_owner"] == [0, 0, 1, 100]
    assert found["resizes"] == [1, 500001, 3, 1000105]


def test_lifetimes_are_measured(profile):
    text = profile("small")[1][-1].read_text()

    def lifetimes(row):
        found = re.search(re.escape(row) + r".*\n#r .* f=(\d+),(\d+),(\d+)", text)
        return [int(number) for number in found.groups()]

    count, microseconds, short_lived = lifetimes("0: 0 [1: 10]")
    assert (count, short_lived) == (1, 0) and microseconds >= 20000
    count, _, short_lived = lifetimes("0: 0 [6000: 300000]")
    assert count == 6000 and short_lived > 5900


def test_a_slow_allocator_stays_exact(profile):
    assert columns_by_function(profile("slowly")[1][-1])["slowly"] == [0, 0, 15000, 600000]


def test_a_fast_allocator_is_thinned_but_never_beyond_512_kib(profile):
    row = rows_by_name(
        report("top", "--value", "alloc_space", profile("churns", 8000000, 100)[1][-1])
    )
    widest_error = 1.96 * (800e6 * 512 * 1024) ** 0.5
    assert widest_error / 100 < row["churns"]["error"] < widest_error * 1.1
    assert abs(row["churns"]["flat"] - 800e6) < 3 * widest_error


def test_blocks_may_be_freed_by_other_threads(profile):
    found = columns_by_function(profile("crosses_threads", HOTHEAP_SAMPLE="exact")[1][-1])
    assert found["allocates_for_others"] == [20000, 4000000, 60000, 12000000]


def test_a_row_keeps_its_variance_when_its_blocks_are_freed_during_the_dump(profile):
    variables = {"HEAPPROFILESIGNAL": int(signal.SIGUSR1), "HOTHEAP_SAMPLE": "128k"}
    files = profile("dumps_beside_churn", HEAP_PROFILE_ALLOCATION_INTERVAL=0, **variables)[1]
    variance_per_byte = 1000 / math.expm1(1000 / (128 << 10))
    ratios = []
    for text in (file.read_text() for file in files):
        rows = re.findall(r"^(\d+): (\d+) \[", text, re.M)
        for row, (objects, size) in enumerate(rows):
            if int(objects) and round(int(size) / int(objects), -2) == 1000:
                variance = sum(map(int, re.findall(rf"^#b {row} \d+ \d+ (\d+)", text, re.M)))
                ratios.append(variance / (int(size) * variance_per_byte))
    assert len(ratios) > 10 and min(ratios) > 0.999
    assert sorted(ratios)[len(ratios) // 2] < 1.001


def test_rows_add_up_to_the_totals_however_many_stacks_there_are(profile):
    dump = profile("has_many_stacks", 15, 0, HOTHEAP_SAMPLE="exact")[1][-1]
    rows = re.findall(r"^(\d+): (\d+) \[\d+: \d+\] @ (.*)", dump.read_text(), re.M)
    assert len({stack for _, size, stack in rows if size == "8"}) == 1 << 15
    assert [sum(int(row[i]) for row in rows) for i in (0, 1)] == totals(dump)[:2]


@pytest.mark.parametrize(
    "variable, reasons",
    [
        ("ALLOCATION", [f"{n} MB allocated cumulatively, {n} MB currently in use" for n in (4, 8)]),
        (
            "DEALLOCATION",
            [f"{n} MB freed cumulatively, {10 - n} MB currently in use" for n in (4, 8)],
        ),
        ("INUSE", ["5 MB currently in use", "10 MB currently in use"]),
    ],
)
def test_intervals_fire_as_in_gperftools(profile, variable, reasons):
    interval = {f"HEAP_PROFILE_{variable}_INTERVAL": 4 * MIB}
    stderr, files = profile("rises_and_falls", 10, MIB, **interval)
    assert re.findall(r"heap \((.*)\)", stderr) == [*reasons, "Exiting, 0 bytes in use"]
    assert [file.name for file in files] == [f"heap.000{n}.heap" for n in (1, 2, 3)]


def test_default_dumps_do_not_flood_the_disk_but_a_set_interval_is_obeyed(profile):
    assert len(profile("churns", 20 * 1024, MIB)[1]) == 2
    interval = {"HEAP_PROFILE_ALLOCATION_INTERVAL": "1G", "HOTHEAP_SAMPLE": "exact"}
    assert len(profile("churns", 20 * 1024, MIB, **interval)[1]) == 21


def test_default_dumps_thin_out_as_the_heap_grows_but_a_set_interval_is_obeyed(profile):
    def sizes(**variables):
        words = "rises_and_falls", 800, 10 * MIB
        stderr = profile(*words, HEAP_PROFILE_ALLOCATION_INTERVAL=0, **variables)[0]
        return [int(size) for size in re.findall(r"\((\d+) MB currently", stderr)]

    default = sizes()
    assert default[0] == 110 and default[-1] > 7500
    for before, after in zip(default, default[1:]):
        assert 0 < after - before - max(100, before / 16) <= 10
    assert sizes(HEAP_PROFILE_INUSE_INTERVAL="200M") == list(range(210, 8000, 210))


@pytest.mark.parametrize("sample", ["auto", "exact"])
def test_the_peak_survives_sigkill(profile, tmp_path, sample):
    profile("is_killed_after_a_peak", 5000, 8000, status=-signal.SIGKILL, HOTHEAP_SAMPLE=sample)
    peak = tmp_path / "heap.peak"
    assert 0.85 * 40e6 <= rows_by_name(report("top", peak))["rises_and_falls"]["flat"] <= 40e6
    assert "churns" not in rows_by_name(report("top", "--value", "alloc_space", peak))


def test_a_small_heap_has_no_peak_file(profile, tmp_path):
    profile("rises_and_falls", 15, MIB)
    assert not (tmp_path / "heap.peak").exists()


def test_a_peak_that_is_too_dear_to_refresh_says_how_far_it_lags(profile, tmp_path):
    profile(
        "has_many_stacks",
        17,
        4000,
        status=-signal.SIGKILL,
        HOTHEAP_SAMPLE="exact",
        HEAP_PROFILE_INUSE_INTERVAL=0,
        HEAP_PROFILE_ALLOCATION_INTERVAL=0,
    )
    peak = tmp_path / "heap.peak"
    lag = re.search(r"has since been (\d+)% larger, (\d+) MiB", hotheap("top", peak).stderr)
    assert 3900 <= int(lag[2]) <= 4001
    assert totals(peak)[1] * (1 + int(lag[1]) / 100) == pytest.approx(4000 * MIB, rel=0.04)


def test_resident_memory_is_explained(profile):
    dump = profile("holds_each_kind_of_memory", HOTHEAP_SAMPLE="exact")[1][-1]
    memory = json.loads(hotheap("info", "--json", dump).stdout)["memory"]
    assert memory.pop("rss") == sum(memory.values())
    half = 1 << 18
    expected = {
        "live": 40 * MIB + 65 * half,
        "rounding": 15 * half,
        "fragmented": 80 * half,
        "cached": 11 * MIB,
        "anonymous": 34 * MIB,
        "metadata": 16 * half,
    }
    for part, size in expected.items():
        assert abs(memory[part] - size) < 2 * MIB, (part, memory)
    assert 0 < memory["profiler"] < 4 * MIB and memory["files"] > 0


@pytest.mark.parametrize("words", [["crosses_threads"], ["has_many_stacks", 6, 0]])
def test_both_pprofs_read_the_same_totals(profile, words):
    dump = profile(*words, HOTHEAP_SAMPLE="1k" if len(words) == 1 else "exact")[1][-1]
    for column in "inuse_space", "alloc_objects":
        ours = report("top", "--value", column, dump)["total"]
        perl = run("google-pprof", "--text", "--show_bytes", f"--{column}", KNOWN, dump).stdout
        go = run(
            "go",
            "tool",
            "pprof",
            "-top",
            "-symbolize=none",
            "-unit=B",
            f"-sample_index={column}",
            dump,
        )
        assert int(re.search(r"Total: (\d+)", perl)[1]) == ours
        assert int(re.search(r"of (\d+)B? total", go.stdout)[1]) == ours
