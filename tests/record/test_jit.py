"""Names for generated code, in `record` and in the preloaded profilers, and `hotheap jit`."""

import gzip
import os
import random
from pathlib import Path

import pytest

from harness import CPU_LIBRARY, LIBRARY, TOOL, dumps, hotheap, preloaded, report, wait_until
from record.recording import (WORKLOAD, about, needs_perf_events, open_files, reach_pause, record,
                              remove_perf_map, resume, stacks, started, top)

FIRST, SECOND = "JS:^first version.js:1", "JS:*second version.js:1"
NODE = ["node", "--perf-basic-prof", "-e", """
    function fibonacci(n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
    function allocate() { return Buffer.alloc(100000).length; }
    const end = process.cpuUsage().user + 400000;
    while (process.cpuUsage().user < end) {
        fibonacci(24);
        for (let i = 0; i < 10; i++) allocate();
    }
    console.log(process.pid);
"""]

CONDENSED = """\
vm cycles 2
1010 [unknown]
9000 main
vm cycles 2
10ff [unknown]
9000 main
vm cycles 4
8000 memcpy
8100 concat
1020 [unknown]
9000 main
vm cycles 4
2010 [unknown]
8200 dispatch
1020 [unknown]
9000 main
vm cycles 2
1100 [unknown]
9000 main
vm cache-misses 2
2010 [unknown]
9000 main
"""
TABLE = """\
# START END NAME KIND REGION COUNT
1000 1100 render optimized hot 1200
0x2000\t0x2100\tparse (slow path)\tprofiling\tcold
"""


@pytest.fixture
def example(tmp_path):
    (tmp_path / "samples").write_text(CONDENSED)
    (tmp_path / "table").write_text(TABLE)
    return [tmp_path / "samples", "--jit-map", tmp_path / "table"]


def shares(entries):
    return {entry["name"]: entry["value"] for entry in entries}


def test_the_split_for_each_event(example):
    cycles, misses = report("jit", *example)["events"]
    assert (cycles["event"], cycles["total"], cycles["translated"]) == ("cycles", 5, 3)
    assert shares(cycles["kinds"]) == {"optimized": 2, "profiling": 1}
    assert shares(cycles["regions"]) == {"hot": 2, "cold": 1}
    assert [(row["name"], row["value"], row["executions"]) for row in cycles["rows"]] == [
        ("render", 2, 1200), ("parse (slow path)", 1, None)]
    assert (misses["event"], misses["total"], misses["translated"]) == ("cache-misses", 1, 1)
    assert report("jit", *example, "--event", "cache-misses")["events"] == [misses]
    assert top(*example)["render"]["cum"] == 4

    text = hotheap("jit", *example).stdout
    assert "cycles: 5 in all, 3 (60.0%) in translated code" in text
    assert "2 40.0% 1,200 optimized hot 1000 render" in " ".join(text.split())


def test_inclusive_charges_the_innermost_translation(example):
    cycles = report("jit", "--inclusive", *example)["events"][0]
    assert shares(cycles["rows"]) == {"render": 3, "parse (slow path)": 1}
    assert cycles["rows"][0]["self"] == 2
    assert cycles["rows"][0]["helpers"] == [
        {"name": "concat", "value": 1, "parts": [{"name": "memcpy", "value": 1}]}]
    assert "→ concat" in hotheap("jit", "--inclusive", *example).stdout


def test_a_table_as_it_may_be_saved(example):
    expected = report("jit", *example)
    example[2].write_bytes(gzip.compress(("\ufeff" + TABLE).replace("\n", " \r\n\r\n").encode()))
    assert report("jit", *example) == expected


@pytest.mark.parametrize("line, cause", [
    ("1000 1100 render hot", "expected START END"),
    ("1000 1100 two words optimized hot", "put tabs between"),
    ("1000 100 render optimized hot", "END must be above START"),
    ("start end name kind region", "hexadecimal"),
])
def test_a_bad_table_names_its_line(example, line, cause):
    example[2].write_text(f"{TABLE}{line}\n")
    printed = hotheap("jit", *example, status=1).stderr
    assert "line 4" in printed and cause in printed


def test_a_map_of_another_run_is_noticed(example):
    example[2].write_text("70000 70100 render optimized hot\n")
    assert "covers no address" in hotheap("jit", *example).stderr


def test_later_entries_cover_earlier_ones(tmp_path):
    generator = random.Random(7)
    entries = [(generator.randrange(0x1000, 0x1800), generator.randrange(80)) for _ in range(150)]
    owners = {address: f"f{number}" for number, (start, size) in enumerate(entries)
              for address in range(start, start + size)}
    (tmp_path / "map").write_text("".join(
        f"{start:x} {size:x} f{number}\n" for number, (start, size) in enumerate(entries)))
    (tmp_path / "samples").write_text("".join(
        f"vm cycles 1\n{address:x} [unknown]\n" for address in range(0x1000, 0x1900)))
    event, = report("jit", tmp_path / "samples", "--perf-map", tmp_path / "map")["events"]
    names = list(owners.values())
    assert shares(event["rows"]) == {name: names.count(name) for name in set(names)}


@needs_perf_events
def test_record_names_generated_code_and_walks_through_it(tmp_path):
    file, printed = record(tmp_path, WORKLOAD, "jit-named-late", 80)
    remove_perf_map(printed.stdout)
    assert ("_start", "run_generated", "named late", "middle", "light") in [
        stack[:1] + stack[-4:] for stack in stacks(file)]
    row, = report("jit", "--inclusive", file)["events"][0]["rows"]
    assert (row["self"], shares(row["helpers"])["middle"]) == (about(40), about(40))


@needs_perf_events
def test_record_tells_apart_code_that_reuses_an_address(tmp_path):
    file = tmp_path / "out.pb.gz"
    with started(TOOL, "record", "-o", file, WORKLOAD, "jit", 60, "pause", 1, "jit-again",
                 60) as recorder:
        printed = recorder.stdout.readline()
        wait_until(lambda: any(name.endswith(".map") for name in open_files(recorder)))
        wait_until(lambda: ") S " in Path(f"/proc/{recorder.pid}/stat").read_text())
        resume(recorder)
        assert recorder.wait(50) == 0
    remove_perf_map(printed)
    rows = shares(report("jit", "--inclusive", file)["events"][0]["rows"])
    assert rows[FIRST] + rows[SECOND] == about(120) and rows[SECOND] > 0.4 * sum(rows.values())


@needs_perf_events
def test_record_keeps_a_table_with_the_profile(tmp_path):
    file, table = tmp_path / "out.pb.gz", tmp_path / "table"
    with started(TOOL, "record", "-o", file, "--jit-map", table, WORKLOAD, "jit-unnamed", 80,
                 "pause", 1) as recorder:
        address = int(recorder.stdout.readline().split()[1], 16)
        table.write_text(f"{address:x} {address + 64:x} loop trace hot 99\n")
        resume(recorder)
        assert recorder.wait(50) == 0
    table.unlink()
    row, = report("jit", file)["events"][0]["rows"]
    assert (row["name"], row["kind"], row["region"], row["executions"], row["value"]) == (
        "loop", "trace", "hot", 99, about(40))


def check_node(file):
    event, = report("jit", file)["events"]
    assert "fibonacci" in event["rows"][0]["name"] and event["rows"][0]["kind"] == "optimized"
    assert event["translated"] > 0.2 * event["total"]
    rows = top(file, "--focus", "fibonacci")
    assert rows["node::Start"]["cum"] > 0.9 * report("top", file, "--focus", "fibonacci")["total"]


@needs_perf_events
def test_node_under_record(tmp_path):
    file, printed = record(tmp_path, *NODE, cwd=tmp_path)
    remove_perf_map(printed.stdout)
    check_node(file)


def test_node_with_both_profilers_preloaded(tmp_path):
    printed = preloaded(*NODE, cwd=tmp_path, library=LIBRARY, env={
        "CPUPROFILE": tmp_path / "cpu", "CPUPROFILE_FREQUENCY": 250,
        "HEAPPROFILE": tmp_path / "heap"}).stdout
    entries = Path(f"/tmp/perf-{printed.strip()}.map").read_bytes().count(b"\n")
    remove_perf_map(printed)
    check_node(tmp_path / "cpu")
    assert (tmp_path / "cpu").read_bytes().count(b"\n# jit: ") < entries / 4
    in_script = ["--focus", r" \[eval\]:\d"]
    allocating = top(dumps(tmp_path / "heap")[-1], "--value", "alloc_space", *in_script)
    assert allocating["node::Start"]["cum"] > 1e6


def profile_with_map(tmp_path, make_map):
    """Profiles unnamed generated code, and has its map made before the program ends."""
    environment = {**os.environ, "LD_PRELOAD": str(CPU_LIBRARY),
                   "CPUPROFILE": str(tmp_path / "cpu"), "CPUPROFILE_FREQUENCY": "250"}
    with started(WORKLOAD, "jit-unnamed", 100, "pause", 1, env=environment) as workload:
        printed = workload.stdout.readline()
        reach_pause(workload)
        make_map(Path(f"/tmp/perf-{workload.pid}.map"), int(printed.split()[1], 16))
        resume(workload)
        assert workload.wait(50) == 0
    remove_perf_map(printed)
    return [line for line in (tmp_path / "cpu").read_bytes().split(b"\n")
            if line.startswith(b"# jit: ")]


def test_the_library_copies_only_the_entries_that_it_needs(tmp_path):
    def make_map(path, address):
        path.write_text(f"nonsense\n{address:x} 20 {'long' * 40000}\n{address + 4096:x} 20 cold\n"
                        + f"{address - 64:x} 40 before\n" * 5000
                        + f"{address:#X} 0x20 odd]\x1bname\r\n".replace("0X", "0x")
                        + f"{address:x} 20 half writ")

    line, = profile_with_map(tmp_path, make_map)
    assert line.endswith(b" 20 odd\\x5d\\x1bname")
    assert top(tmp_path / "cpu")["odd]\x1bname"]["cum"] == about(100)


@pytest.mark.parametrize("kind", ["pipe", "link", "foreign"])
def test_the_library_reads_only_its_users_regular_file(tmp_path, kind):
    if kind == "foreign" and os.geteuid() != 0:
        pytest.skip("needs a file of a second user")

    def make_map(path, address):
        real = tmp_path / "real" if kind != "foreign" else path
        real.write_text(f"{address:x} 20 name\n")
        if kind == "pipe":
            os.mkfifo(path)
        elif kind == "link":
            path.symlink_to(real)
        else:
            os.chown(path, 65534, 65534)

    assert profile_with_map(tmp_path, make_map) == []
