"""The benchmark measures what it says. No test here looks at a time."""

import json

from harness import BUILD, DEBIAN_PYTHON, SOURCE, run


def bench(*arguments, **options):
    return run(DEBIAN_PYTHON, SOURCE / "bench/run", "--build", BUILD, "--no-build", "--rounds", 1,
               *arguments, **options)


def test_every_workload_runs_with_both_profilers_on(tmp_path):
    bench("allocator", "--scale", 0.01, "--contenders", "hotheap-on", "--no-huge-pages",
          "--json", tmp_path / "results.json", "--chart", tmp_path / "chart.svg")
    _, memory, _ = json.loads((tmp_path / "results.json").read_text())["suites"]["allocator"][
        "tables"]
    on_glibc = {workload: mebibytes for workload, mebibytes, _ in memory["rows"]}
    assert len(on_glibc) == 16
    assert on_glibc["pairs"] < 4, "the runner's own memory is counted"
    assert on_glibc["trees"] > 2**19 * 24 / 2**20
    assert "hotheap, both profilers on" in (tmp_path / "chart.svg").read_text()


def test_a_peer_that_leaves_malloc_to_glibc_is_refused():
    result = bench("allocator", "--contenders", "glibc", "--peer",
                   f"idle={BUILD}/lib/libhotheap_cpu.so", status=1)
    assert "idle does not serve malloc" in result.stderr
