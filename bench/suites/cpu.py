"""What the CPU profiler costs a busy thread, and a thread's start and end."""

from runner import Bench, Command

TARGETS = ["hotheap_cpu", "bench_pauses"]
RATES = [100, 1000, 4000]


def run(bench: Bench) -> None:
    settings: dict[str, dict[str, str]] = {"no profiler": {}}
    settings |= {
        f"{rate} Hz": {"LD_PRELOAD": str(bench.cpu_library), "CPUPROFILE": "{scratch}/cpu",
                       "CPUPROFILE_FREQUENCY": str(rate)}
        for rate in RATES}

    def measure(figure: str, *words: str | int) -> list[float]:
        results = bench.compare({name: Command([bench.program("bench_pauses"), *words], env=env)
                                 for name, env in settings.items()})
        return [runs.figure(figure) for runs in results.values()]

    paused = measure("percent", "spin", bench.scaled(400))
    threads = measure("us", "threads", bench.scaled(3000))
    bench.table(
        "The CPU profiler's cost",
        ["", "% of time paused", "of which by the profiler", "CPU µs to start and join a thread"],
        [[name, share, share - paused[0], time]
         for name, share, time in zip(settings, paused, threads)])
