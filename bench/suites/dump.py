"""Writing a large heap dump: its speed, and the longest stall of another thread."""

import signal

from runner import Bench, Command, allocators

TARGETS = ["hotheap_shared", "bench_dump_stall"]


def run(bench: Bench) -> None:
    stacks = bench.scaled(150_000)
    contenders = [
        allocators.hotheap(bench, "hotheap-exact", HEAPPROFILE="{scratch}/heap",
                           HOTHEAP_SAMPLE="exact"),
        *allocators.gperftools_exact(bench),
    ]
    command = Command(
        [bench.program("bench_dump_stall"), stacks, "{scratch}/heap.0001.heap"],
        env={"HEAPPROFILESIGNAL": int(signal.SIGUSR2), "HEAP_PROFILE_ALLOCATION_INTERVAL": 0,
             "HEAP_PROFILE_INUSE_INTERVAL": 0})
    results = bench.compare(allocators.compare_on(contenders, command))
    bench.table(
        f"A dump of {stacks:,} stacks, 30 frames deep",
        ["", "MB written", "s", "GB/s", "longest stall ms", "the same with no dump"],
        [[name, runs.figure("bytes") / 1e6, runs.figure("seconds"),
          runs.figure("bytes") / 1e9 / runs.figure("seconds"),
          runs.figure("stall") * 1e3, runs.figure("noise") * 1e3]
         for name, runs in results.items()],
    )
