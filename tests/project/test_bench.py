"""The benchmark measures what it says. No test here looks at a time."""

import json
import platform

import pytest

from harness import BUILD, DEBIAN_PYTHON, SOURCE, run


def bench(*arguments, **options):
    return run(DEBIAN_PYTHON, SOURCE / "bench/run", "--build", BUILD, "--no-build", "--rounds", 1,
               *arguments, **options)


def tables(suite, contender, directory, *arguments):
    bench(suite, "--contenders", contender, "--json", directory / "results.json", *arguments)
    return json.loads((directory / "results.json").read_text())["suites"][suite]["tables"]


def test_every_workload_runs_with_both_profilers_on(tmp_path):
    _, memory, _ = tables("allocator", "hotheap-on", tmp_path, "--scale", 0.01, "--no-huge-pages",
                          "--chart", tmp_path / "chart.svg")
    on_glibc = {workload: mebibytes for workload, mebibytes, _ in memory["rows"]}
    assert len(on_glibc) == 16
    assert on_glibc["pairs"] < 4, "the runner's own memory is counted"
    assert on_glibc["trees"] > 2**19 * 24 / 2**20
    assert "hotheap, both profilers on" in (tmp_path / "chart.svg").read_text()


def test_the_held_back_workloads_run_apart(tmp_path):
    _, memory, _ = tables("allocator", "hotheap-on", tmp_path, "--scale", 0.01, "--held-back")
    on_glibc = {workload: mebibytes for workload, mebibytes, _ in memory["rows"]}
    assert len(on_glibc) == 4 and 90 < on_glibc["batches"] < 130


def test_a_peer_that_leaves_malloc_to_glibc_is_refused():
    result = bench("allocator", "--contenders", "glibc", "--peer",
                   f"idle={BUILD}/lib/libhotheap_cpu.so", status=1)
    assert "idle does not serve malloc" in result.stderr


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the ceilings are for x86-64")
def test_fast_paths_stay_short(tmp_path):
    malloc, free = ({row[0]: row[1] for row in table["rows"]}["hotheap-off"]
                    for table in tables("instructions", "hotheap-off", tmp_path))
    assert 5 < malloc <= 21
    assert 5 < free <= 28
