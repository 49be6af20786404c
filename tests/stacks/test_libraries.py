"""Heap stacks through libraries that come and go."""

from harness import LIBRARY, dumps, preloaded, program, report, rows_by_name, run

WORKLOAD = program("stacks_workload")


def test_heap_frames_keep_their_library_without_proc(tmp_path):
    run(WORKLOAD, "deny_proc", "env", f"LD_PRELOAD={LIBRARY}", f"HEAPPROFILE={tmp_path}/heap",
        f"./{WORKLOAD.name}", "plugins", ".", cwd=WORKLOAD.parent)
    rows = rows_by_name(report("top", tmp_path / "heap.0001.heap"))
    assert rows["in_small_plugin"]["cum"] == rows["in_large_plugin"]["cum"] == 1000
    assert rows["burn_and_leak"]["flat"] == 2000


def test_heap_stacks_are_the_same_with_libunwind(tmp_path):
    def functions(name, **env):
        preloaded(WORKLOAD, "plugins", WORKLOAD.parent, env={"HEAPPROFILE": tmp_path / name, **env})
        top = report("top", "--focus", "burn_and_leak", tmp_path / f"{name}.0001.heap")
        return {row["name"]: row["cum"] for row in top["rows"]}

    own = functions("own")
    assert own["main"] == 2000 and own == functions("other", HOTHEAP_UNWINDER="libunwind")


def test_throwing_cancelling_and_unloading_work_and_every_block_has_its_library(tmp_path):
    result = preloaded(program("stacks_control_flow"), WORKLOAD.parent, env={
        "HEAPPROFILE": tmp_path / "heap", "HOTHEAP_SAMPLE": "exact",
        "CPUPROFILE": tmp_path / "cpu", "CPUPROFILE_FREQUENCY": 4000})
    assert result.stdout == "caught 1200, cleaned 20\n"
    rows = rows_by_name(report("top", dumps(tmp_path / "heap")[-1]))
    assert rows["in_small_plugin"]["cum"] == rows["in_large_plugin"]["cum"] == 400 * 1000
