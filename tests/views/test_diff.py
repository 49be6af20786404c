"""What changed between two profiles, and how sure that is."""

import math
import struct

import pytest
from harness import hotheap, report, rows_by_name
from views.made_up import Row, folded, heap_dump


@pytest.fixture
def pair(tmp_path):
    old = [Row("main;a;grows", 1000), Row("main;shrinks", 3000), Row("main;steady", 1000)]
    new = [Row("main;steady", 1000), Row("main;shrinks", 2000), Row("main;a;grows", 7000)]
    return (
        heap_dump(tmp_path / "app.0001.heap", old),
        heap_dump(tmp_path / "app.0002.heap", new + [Row("main;b;b;grows", 2000)], dump=2),
    )


def test_growth_and_shrinkage_come_with_their_stacks(pair):
    assert hotheap("diff", *pair).stdout == (
        "Live bytes: 4.88 KiB → 11.7 KiB, +6.84 KiB (+140.0%)\n"
        "100% is the old total, 4.88 KiB.\n"
        "\n"
        "    change       %       old       new  function\n"
        " +7.81 KiB +160.0%    1000 B  8.79 KiB  grows\n"
        "         +5.86 KiB ← a ← main\n"
        "         +1.95 KiB ← b ×2 ← main\n"
        "   -1000 B  -20.0%  2.93 KiB  1.95 KiB  shrinks\n"
        "                   ← main\n"
    )
    parsed = report("diff", *pair)
    assert parsed["total"] == 7000
    assert [(row["name"], row["flat"], row["cum"]) for row in parsed["rows"]] == [
        ("grows", 8000, 8000), ("shrinks", -1000, -1000), ("main", 0, 7000), ("a", 0, 6000),
        ("b", 0, 2000),
    ]
    assert parsed["rows"][0]["stacks"][0] == {"flat": 6000, "frames": ["grows", "a", "main"]}


def test_every_way_to_name_the_sides(pair, tmp_path):
    expected = report("diff", *pair)
    assert report("diff", tmp_path / "app") == expected
    assert report("diff", pair[1], "--base", pair[0]) == expected
    assert report("top", "--base", *pair) == expected
    assert "two profiles" in hotheap("diff", pair[0], status=2).stderr


def test_filters_apply_to_both_sides(pair):
    rows = report("diff", "--hide=grows", "--ignore=shrinks", *pair)["rows"]
    assert [(row["name"], row["flat"]) for row in rows] == [("a", 6000), ("b", 2000), ("main", 0)]


def test_a_self_diff_is_empty(tmp_path):
    dump = heap_dump(tmp_path / "h", [Row("main;f", 5000, cohorts={1: 10**6})])
    parsed = report("diff", dump, dump)
    assert (parsed["total"], parsed["error"], parsed["rows"]) == (0, 0, [])
    assert "No function changed" in hotheap("diff", dump, dump).stdout


@pytest.mark.parametrize("options", [[], ["--hide=f"]])
def test_samples_that_two_dumps_share_cancel(tmp_path, options):
    def dump(name, live, cohorts, allocated, variance, **facts):
        row = Row("main;f", live, allocated, fields=f"v=0,{variance}", cohorts=cohorts)
        return heap_dump(tmp_path / name, [row], **facts)

    def first_row(*arguments):
        return report("diff", *options, *arguments)["rows"][0]

    old = dump("old", 9000, {1: 500_000, 2: 400_000}, 10**6, 10**6, dump=2)
    new = dump("new", 10000, {1: 500_000, 2: 390_000, 5: 30_000}, 2 * 10**6, 1_250_000, dump=5)
    other = dump("other", 10000, {1: 100_000}, 2 * 10**6, 1, run="2")
    # 10,000 of the old variance was freed, and 30,000 is new.
    assert first_row(old, new)["error"] == first_row(new, old)["error"] == 1.96 * 200
    assert not first_row(old, new)["within_error"]
    assert first_row("--value=alloc_space", old, new)["error"] == 1.96 * 500
    assert first_row(old, other)["error"] == 1.96 * 1000
    assert first_row(old, other)["within_error"]
    assert "±1.91 KiB ~" in hotheap("diff", *options, old, other).stdout


@pytest.mark.parametrize("command", ["diff", "leaks"])
def test_samples_that_an_export_left_out_do_not_cancel(tmp_path, command):
    def dump(number):
        rows = [Row("main;kept", 5000, cohorts={1: 10**6})]
        rows += [Row("main;left_out", 10**6 * number, cohorts={1: 40_000})]
        return heap_dump(tmp_path / str(number), rows, dump=number)

    old = tmp_path / "old.pb.gz"
    hotheap("export", "--ignore=left_out", "-o", old, dump(1))
    assert rows_by_name(report(command, old, dump(2)))["left_out"]["error"] == 1.96 * 200


def cpu_profile(path, counts):
    records = [word for address, count in counts.items() for word in (count, 1, address)]
    words = [0, 3, 0, 10_000, 0, *records, 0, 1, 0]
    path.write_bytes(struct.pack(f"{len(words)}Q", *words))
    return path


def test_cpu_counts_are_poisson(tmp_path, pair):
    old = cpu_profile(tmp_path / "old", {0x1000: 100, 0x2000: 400})
    new = cpu_profile(tmp_path / "new", {0x1000: 300, 0x2000: 410})
    assert report("top", old)["rows"][0]["error"] == 1.96 * 20 * 10**7
    parsed = report("diff", old, new)
    assert parsed["unit"] == "nanoseconds"
    assert [(row["flat"], row["error"], row["within_error"]) for row in parsed["rows"]] == [
        (200 * 10**7, pytest.approx(1.96 * 20 * 10**7), False),
        (10 * 10**7, pytest.approx(1.96 * math.sqrt(810) * 10**7), True),
    ]
    hotheap("diff", "--fail-above=2s", old, new, status=3)
    hotheap("diff", "--fail-above=2200ms", old, new)
    assert "different kinds" in hotheap("diff", old, pair[0], status=1).stderr


def test_normalize_compares_shares(tmp_path):
    old = folded(tmp_path / "old", {"a": 100, "b": 100, "c": 100})
    new = folded(tmp_path / "new", {"a": 700, "b": 1050, "c": 350})
    parsed = report("diff", "--normalize", old, new)
    assert parsed["total"] == 0
    assert {name: row["flat"] for name, row in rows_by_name(parsed).items()} == {"b": 50, "c": -50}
    assert "b grew by 50" in hotheap(
        "diff", "--normalize", "--fail-above=10%", old, new, status=3
    ).stderr
    hotheap("diff", "--normalize", "--fail-above=20%", old, new)


@pytest.mark.parametrize(
    "limit, status",
    [("6999", 3), ("7000", 0), ("6k", 3), ("6.9 KiB", 0), ("1mb", 0), ("139%", 3), ("140%", 0),
     ("5ms", 2), ("-1", 2), ("nan", 2), ("", 2)],
)
def test_fail_above(pair, limit, status):
    hotheap("diff", f"--fail-above={limit}", *pair, status=status)


def test_shrinkage_passes_the_gate(pair):
    hotheap("diff", "--fail-above=0", pair[1], pair[0])


def test_stacks_end_where_they_join_the_one_above(tmp_path):
    old = heap_dump(tmp_path / "old", [Row("main", 1)])
    rows = [Row("main;loop;call;a;xmalloc", 900), Row("main;loop;call;b;xmalloc", 800)]
    text = hotheap("diff", old, heap_dump(tmp_path / "new", rows)).stdout
    assert "+900 B ← a ← call ← loop ← main\n" in text and "+800 B ← b ← call ← …\n" in text
    assert "--hide xmalloc" in text
