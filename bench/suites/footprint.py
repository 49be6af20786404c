"""What an allocator costs at start-up, for an idle thread, and after a burst is freed."""

import os
from concurrent.futures import ThreadPoolExecutor

from runner import Bench, Command, allocators
from runner.allocators import GLIBC

TARGETS = [*allocators.TARGETS, "bench_footprint", "bench_workload"]
add_options = allocators.add_options


def run(bench: Bench) -> None:
    contenders = allocators.choose(bench, allocators.usual(bench))
    program = bench.program("bench_footprint")
    burst_mib = bench.scaled(500)

    def on_each(*words: object) -> dict[str, Command]:
        return allocators.compare_on(contenders, Command([str(word) for word in words]))

    start_time = bench.compare(on_each(bench.program("bench_workload"), "short-life", 32), 101)
    start = bench.compare(on_each(program, "start"), 41)
    threads = bench.compare(on_each(program, "threads", 256), rounds=3)

    # These runs mostly sleep and are not timed, so as many as fit in memory go at once.
    releases = on_each(program, "release", burst_mib * 2**20)
    free_mib = os.sysconf("SC_AVPHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2**20
    with ThreadPoolExecutor(max(1, free_mib // (2 * burst_mib))) as pool:
        released = dict(zip(releases, pool.map(bench.measure, releases.values())))

    bench.table(
        "Footprint",
        ["", "start-up ms", "ms over glibc", "start-up KiB over glibc", "KiB per idle thread",
         f"MiB 10 s after freeing {burst_mib} MiB"],
        [[name,
          start_time[name].wall * 1e3,
          (start_time[name].wall - start_time[GLIBC].wall) * 1e3,
          round((start[name].figure("bytes") - start[GLIBC].figure("bytes")) / 2**10),
          threads[name].figure("bytes") / 2**10,
          released[name].figure("bytes") / 2**20] for name in start],
    )
