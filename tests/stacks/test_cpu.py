"""The CPU profiler, against each thread's own clock."""

import re
import resource
import signal
import struct

import pytest
from harness import CPU_LIBRARY, LIBRARY, hotheap, program, report, rows_by_name, run

WORKLOAD = program("stacks_workload")


class Profiled:
    """One run of the workload: what it measured itself, and what its profile says."""

    def __init__(self, folder, *words, hertz=1000, env=None, library=CPU_LIBRARY, before=(),
                 **options):
        self.path = folder / "cpu.prof"
        settings = {"CPUPROFILE": self.path, "CPUPROFILE_FREQUENCY": hertz, "LD_PRELOAD": library,
                    **(env or {})}
        result = run(*before, "env", *(f"{name}={value}" for name, value in settings.items()),
                     WORKLOAD, *words, **options)
        self.stderr = result.stderr
        self.measured = {name: int(value)
                         for name, value in map(str.split, result.stdout.splitlines())}
        self.records, self.period, self.text = parse(self.path.read_bytes())

    def rows(self, *options):
        return rows_by_name(report("top", "--value", "samples", *options, self.path))

    def share(self, name, *options):
        return self.rows(*options)[name]["cum"] * self.period / self.measured[name]

    def expect_true_times(self, tolerance=0.05):
        for name in self.measured:
            assert self.share(name) == pytest.approx(1, abs=tolerance), name


def parse(data):
    """The records as (count, addresses), the period in nanoseconds, and the text that follows."""
    def words(at, count):
        return struct.unpack_from(f"{count}Q", data, 8 * at)

    records, at = [], 5
    while words(at, 3) != (0, 1, 0):
        count, depth = words(at, 2)
        records.append((count, words(at + 2, depth)))
        at += 2 + depth
    return records, words(3, 1)[0] * 1000, data[8 * (at + 3):].decode()


@pytest.mark.parametrize("hertz, unit, library", [
    (100, 200, LIBRARY), (1000, 100, CPU_LIBRARY), (4000, 100, LIBRARY)])
def test_each_thread_gets_its_own_time(tmp_path, hertz, unit, library):
    profiled = Profiled(tmp_path, "threads", unit, hertz=hertz, library=library)
    profiled.expect_true_times()
    assert "heavier" not in profiled.rows("--thread", "lighter")
    assert "# note:" not in profiled.text


@pytest.mark.parametrize("hertz", [100, 1000])
def test_system_time_goes_to_the_function_that_made_the_calls(tmp_path, hertz):
    Profiled(tmp_path, "system_time", hertz=hertz).expect_true_times(0.07)


def test_a_rate_above_the_tick_is_true(tmp_path):
    profiled = Profiled(tmp_path, "staircase", hertz=4000)
    allowed = run(WORKLOAD, "try_perf", status=None).returncode == 0
    assert ("perf events are not available" in profiled.stderr) != allowed
    # The staircase has at least 10 ticks.
    assert len({len(stack) for count, stack in profiled.records if count}) > (150 if allowed else 5)


def test_without_perf_events_times_still_add_up(tmp_path):
    profiled = Profiled(tmp_path, "threads", 100, before=[WORKLOAD, "deny_perf"])
    profiled.expect_true_times()
    assert profiled.stderr.count("perf events are not available") == 1


@pytest.mark.parametrize("unwinder", ["builtin", "libunwind"])
def test_deep_stacks_reach_main(tmp_path, unwinder):
    env = {"HOTHEAP_UNWINDER": unwinder} if unwinder == "libunwind" else {}
    profiled = Profiled(tmp_path, "deep", 200, env=env)
    rows = profiled.rows()
    assert rows["main"]["cum"] >= rows["descend"]["cum"] > 40
    assert not re.search(r"^#r .* c$", profiled.text, re.M)
    assert "hotheap:" not in profiled.stderr.replace("hotheap: perf", "")


def test_deeper_stacks_are_cut_and_say_so(tmp_path):
    profiled = Profiled(tmp_path, "deep", 300)
    full = [row for row, (_, stack) in enumerate(profiled.records) if len(stack) == 256]
    assert full and all(re.search(f"^#r {row} .* c$", profiled.text, re.M) for row in full)


def test_short_threads_are_counted_or_missed_openly_and_leave_nothing(tmp_path):
    profiled = Profiled(tmp_path, "churn")
    seen = profiled.share("brief") if "brief" in profiled.rows() else 0
    assert seen < 1.5 and (seen > 0.6 or "# note:" in profiled.text)
    assert profiled.measured["timers"] <= 3 and profiled.measured["events"] <= 3


def test_time_with_the_signal_blocked_is_reported_missing(tmp_path):
    profiled = Profiled(tmp_path, "blocked")
    assert "cover 0 of" in hotheap("info", profiled.path).stderr


def test_exhausted_timers_give_one_warning(tmp_path):
    profiled = Profiled(
        tmp_path, "threads", 50,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_SIGPENDING, (0, 0)))
    assert profiled.stderr.count("cannot create a timer") == 1
    assert "# note:" in profiled.text


def test_waiting_is_not_interrupted(tmp_path):
    assert Profiled(tmp_path, "waiting", hertz=4000).measured["interrupted"] == 0


def test_wall_clock_mode_sees_every_thread(tmp_path):
    profiled = Profiled(tmp_path, "sleeping", env={"CPUPROFILE_REALTIME": "1"})
    assert "# clock: wall" in profiled.text
    # A loaded machine may hold a thread up at either end, inside or outside the function.
    assert 0.5 < profiled.share("sleeper") < 2
    assert profiled.rows()["sleeping"]["cum"] * profiled.period > 0.5 * 300e6


def test_another_signal_can_be_chosen(tmp_path):
    Profiled(tmp_path, "threads", 100, env={"CPUPROFILE_TIMER_SIGNAL": signal.SIGRTMIN + 3},
             preexec_fn=lambda: signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPROF])
             ).expect_true_times()


def test_a_library_that_is_loaded_late_finds_all_threads(tmp_path):
    Profiled(tmp_path, "load_late", CPU_LIBRARY, library="").expect_true_times(0.1)


def pprof_totals(path):
    """Samples in all, and under each function, as Perl's and Go's pprof count them."""
    perl = run("google-pprof", "--text", WORKLOAD, path).stdout
    go = run("go", "tool", "pprof", "-top", "-sample_index=samples", "-nodefraction=0", WORKLOAD,
             path, env={"PPROF_TMPDIR": path.parent}).stdout
    row = re.compile(r"^ *\d+ +\S+% +\S+% +(\d+) +\S+% +(\w+)", re.M)
    return [(int(re.search(total, text)[1]), {name: int(cum) for cum, name in row.findall(text)})
            for text, total in [(perl, r"Total: (\d+)"), (go, r"of (\d+) total")]]


def test_every_reader_agrees_even_on_unloaded_libraries(tmp_path):
    profiled = Profiled(tmp_path, "plugins", WORKLOAD.parent)
    rows = profiled.rows()
    for total, functions in pprof_totals(profiled.path):
        assert total == sum(count for count, _ in profiled.records)
        for name in ["plugins", "burn_and_leak", "in_small_plugin", "in_large_plugin"]:
            assert functions[name] == rows[name]["cum"] > 35
