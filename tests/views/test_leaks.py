"""What is a leak, and what only looks like one."""

import math
import random

import pytest
from harness import hotheap, report, rows_by_name
from views.made_up import Row, heap_dump, series


def found(prefix):
    return {row["name"]: row["flat"] for row in report("leaks", prefix)["rows"] if row["flat"]}


@pytest.mark.parametrize("count", [12, 30, 200])
def test_only_what_keeps_rising_leaks(tmp_path, count):
    chance = random.Random(count)
    leaks = {
        "steady": lambda i: 1000 * i,
        "on_a_large_base": lambda i: 10**8 + 100 * i,
        "starts_late": lambda i: 1000 * max(0, i - count // 2),
        "doubling_vector": lambda i: 1000 << math.ceil(math.log2(i + 2)),
        "under_teeth": lambda i: 10**6 * (i / count + i % 2 / 3),
        "after_a_burst": lambda i: 500 * i + 10**7 * (i == 0),
    }
    others = {
        "cache": lambda i: 10**5 * min(i, count * 2 // 3),
        "random_cache": lambda i: 10**7 * (1 - math.exp(-5 * i / count)),
        "table": lambda i: 10**7,
        "late_table": lambda i: 10**7 * (i >= count - 2),
        "sawtooth": lambda i: 10**6 * (i % 4),
        "two_teeth": lambda i: 10**6 * (i % (count // 2)),
        "shrinks": lambda i: 10**6 * (count - i),
        **{f"noise{n}": lambda i: chance.gauss(10**7, 10**6) for n in range(10)},
    }
    curves = {name: [int(f(i)) for i in range(count)] for name, f in {**leaks, **others}.items()}
    growth = found(series(tmp_path, {f"main;{name}": curve for name, curve in curves.items()}))
    assert set(growth) == set(leaks)
    assert growth["steady"] == 1000 * (count - 1)
    assert list(growth.values()) == sorted(growth.values(), reverse=True)


def test_sampling_noise_that_happens_to_rise_is_no_leak(tmp_path):
    weight = 512 << 10
    for dump, samples in enumerate([20, 21, 23, 24, 25], 1):
        # Every block is short-lived, so each dump has samples of its own.
        churn = Row("main;churn", samples * weight, cohorts={dump: samples * weight**2})
        born = {1: 400 * weight**2, **{later: 2 * weight**2 for later in range(2, dump + 1)}}
        leak = Row("main;leak", (398 + 2 * dump) * weight, cohorts=born)
        heap_dump(tmp_path / f"app.{dump:04}.heap", [churn, leak], dump=dump)
    assert found(tmp_path / "app") == {"leak": 8 * weight}
    error = report("leaks", tmp_path / "app")["rows"][0]["error"]
    assert error == pytest.approx(1.96 * math.sqrt(8) * weight)


def test_stacks_are_judged_alone_and_together(tmp_path):
    curves = {
        "main;leaky;xmalloc": [1000 * i for i in range(12)],
        "main;busy;xmalloc": [10**6 * (i % 3) for i in range(12)],
        **{f"main;path{n};spread": [50 * (i > n) for i in range(12)] for n in range(11)},
    }
    rows = rows_by_name(report("leaks", series(tmp_path, curves)))
    assert rows["xmalloc"]["stacks"] == [{"flat": 11000, "frames": ["xmalloc", "leaky", "main"]}]
    assert (rows["spread"]["flat"], rows["main"]["cum"]) == (550, 11550)


def test_the_report_reads_well(tmp_path):
    prefix = series(tmp_path, {"main;serve;keep": [1024 * i for i in range(8)], "main": [1] * 8})
    assert hotheap("leaks", prefix).stdout.splitlines()[1:] == [
        "8 dumps over 7.0 min  ▁▂▃▄▅▆▇█",
        "",
        "Growth goes on at 1 function, by 7.00 KiB in all.",
        "",
        "    growth    per hour       now  trend     function",
        " +7.00 KiB    60.0 KiB  7.00 KiB  ▁▂▃▄▅▆▇█  keep",
        "                   ← serve ← main",
    ]
    assert report("leaks", prefix)["rows"][0]["per_hour"] == 60 * 1024


def test_a_release_at_exit_does_not_hide_a_leak(tmp_path):
    prefix = series(tmp_path, {"main;keep": [1000 * i for i in range(8)]})
    reason = "reason: Exiting, 0 bytes in use"
    heap_dump(tmp_path / "app.0009.heap", [Row("main;keep", 0, 7000)], reason, dump=9)
    assert found(prefix) == {"keep": 7000}
    assert "Live bytes: 0 → 6.84 KiB" in hotheap("leaks", prefix).stdout
    assert f"showing {prefix}.0008.heap, since" in hotheap("top", prefix).stderr
    assert report("top", prefix)["total"] == report("diff", prefix)["rows"][0]["flat"] == 7000
    assert hotheap("top", f"{prefix}.0009.heap").stderr == ""
    assert hotheap("top", "--value=alloc_space", prefix).stderr == ""


def test_too_few_samples_do_not_pass_for_no_leak(tmp_path):
    for dump in range(1, 9):
        live = 500_000 * (dump // 4)
        row = Row("main;drip", live, 10**9, cohorts={dump: live * 500_000})
        heap_dump(tmp_path / f"app.{dump:04}.heap", [row], dump=dump)
    assert "by more than the sampling error" in hotheap("leaks", tmp_path / "app").stdout


def test_one_dump_lists_what_was_never_freed(tmp_path):
    dump = heap_dump(tmp_path / "h", [Row("main;kept", 300), Row("main;freed", 0, 900)])
    assert found(dump) == {"kept": 300}
    assert "had not been freed" in hotheap("leaks", dump).stdout


def test_dumps_that_are_no_series_are_refused(tmp_path):
    first = heap_dump(tmp_path / "a", [Row("f", 1)])
    second = heap_dump(tmp_path / "b", [Row("f", 2)], dump=2)
    other = heap_dump(tmp_path / "c", [Row("f", 2)], run="2")
    assert "older than" in hotheap("leaks", second, first, status=1).stderr
    assert "another process" in hotheap("leaks", first, other, status=1).stderr


def test_coarser_sampling_neither_hides_a_leak_nor_makes_one(tmp_path):
    weight = 512 << 10
    for dump in range(1, 21):
        late = max(0, dump - 16)  # after 16 exact dumps, the leak happens to get no sample
        wobble = min(dump, 4) * 500_000 - dump % 2 * 10_000 + late * 300_000
        rows = [
            Row("main;leak", 100_000 * (dump - late)),
            Row("main;wobble", wobble, 10**8 + late * 4 * weight, 1000,
                f"v=0,{late * 4 * weight**2}", {dump: late * weight**2}),
        ]
        heap_dump(tmp_path / f"app.{dump:04}.heap", rows, dump=dump)
    assert found(tmp_path / "app") == {"leak": 1_500_000}
