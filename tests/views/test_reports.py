"""top, tree, peek, traces and the filters, against sums worked out stack by stack."""

import random
import re
from collections import Counter

import pytest
from harness import hotheap, report, rows_by_name
from views.made_up import FIRST_ADDRESS, FUNCTION_SIZE, Row, folded, heap_dump

NAMES = "abcdef"


def random_stacks(seed):
    """Few names and deep stacks, so that recursion of every kind occurs."""
    chance = random.Random(seed)
    return {
        ";".join(chance.choices(NAMES, k=chance.randint(1, 7))): chance.randint(1, 999)
        for _ in range(40)
    }


def filtered(stacks, options):
    result = Counter()
    for stack, value in stacks.items():
        frames = stack.split(";")

        def places(option):
            return [i for i, name in enumerate(frames) if name in options.get(option, "")]

        if places("ignore") or any(o in options and not places(o) for o in ("focus", "show-from")):
            continue
        start = min(places("show-from"), default=0)
        end = max((i for i in places("prune-from") if i >= start), default=len(frames))
        kept = [
            name
            for name in frames[start:end + 1]
            if name not in options.get("hide", "") and name in options.get("show", NAMES)
        ]
        result[tuple(kept) or ("[no stack]",)] += value
    return result


def number(text):
    return int(text.replace(",", ""))


def tree_paths(text):
    """The value of each path in the output of tree."""
    paths, above = {}, {}
    for line in text.splitlines()[3:]:
        match = re.fullmatch(r" *([\d,]+) +[\d.]+%.*?([│ ]*)([├└] )?(\w|\[no stack\])", line)
        if not match:
            above = {}
            continue
        column = match.start(4)
        path = above.get(column - 2 if match[3] else column, ()) + (match[4],)
        above[column] = path
        paths[path] = number(match[1])
    return paths


def prefix_sums(stacks):
    sums = Counter()
    for frames, value in stacks:
        for depth in range(len(frames)):
            sums[frames[:depth + 1]] += value
    return sums


@pytest.mark.parametrize("seed", range(16))
def test_every_view_agrees_with_the_filtered_stacks(tmp_path, seed):
    chance = random.Random(seed)
    filters = ["focus", "ignore", "hide", "show", "show-from", "prune-from"]
    options = {
        name: "".join(chance.sample(NAMES, 4 if name == "show" else 1))
        for name in [filters[seed % 6]] * (seed > 0) + chance.sample(filters, seed // 6)
    }
    stacks = random_stacks(seed)
    expected = filtered(stacks, options)
    words = [f"--{name}=^[{letters}]$" for name, letters in options.items()]
    words.append(folded(tmp_path / "p.folded", stacks))

    top = report("top", *words)
    assert top["total"] == sum(expected.values())
    assert {row["name"]: (row["flat"], row["cum"]) for row in top["rows"]} == {
        name: (
            sum(value for frames, value in expected.items() if frames[-1] == name),
            sum(value for frames, value in expected.items() if name in frames),
        )
        for name in set().union(*expected)
    }
    flats = [row["flat"] for row in top["rows"]]
    assert flats == sorted(flats, reverse=True)

    traces = hotheap("traces", "-n0", *words).stdout.split("\n\n")[1:]
    listed = [[line.strip() for line in trace.splitlines()] for trace in traces if trace]
    assert {tuple(lines[:0:-1]): number(lines[0].split()[0]) for lines in listed} == expected

    down = hotheap("tree", "--min-percent=0", *words).stdout
    assert tree_paths(down) == prefix_sums(expected.items())
    up = hotheap("tree", "--min-percent=0", "--bottom-up", *words).stdout
    assert tree_paths(up) == prefix_sums((f[::-1], value) for f, value in expected.items())


@pytest.mark.parametrize("seed", range(3))
def test_peek_counts_a_call_once_in_each_stack(tmp_path, seed):
    stacks = random_stacks(seed)
    text = hotheap("peek", "^c$", folded(tmp_path / "p", stacks)).stdout
    for role, call in (("from", "{};c"), ("calls", "c;{}")):
        found = re.findall(rf"([\d,]+) +[\d.]+% +{role} (\w)", text)
        expected = {
            name: sum(value for stack, value in stacks.items() if call.format(name) in stack)
            for name in set(NAMES) - {"c"}
        }
        assert {name: number(value) for value, name in found} == +Counter(expected)


def test_top_reads_well(tmp_path):
    rows = [
        Row("main;serve;parse", 3 << 20, cohorts={1: 10**10}),
        Row("main;serve", 1 << 20),
        Row("main;start", 0, allocated=50),
    ]
    dump = heap_dump(tmp_path / "a.heap", rows)
    assert hotheap("top", dump).stdout == (
        "Live bytes: 4.00 MiB ±191 KiB\n"
        "\n"
        "      self       %      error  children       %  function\n"
        "  3.00 MiB   75.0%   ±191 KiB  3.00 MiB   75.0%  parse\n"
        "  1.00 MiB   25.0%             4.00 MiB  100.0%  serve\n"
        "         .                     4.00 MiB  100.0%  main\n"
    )
    assert "2 more, with 1.00 MiB" in hotheap("top", "-n1", dump).stdout
    parsed = report("top", "-n1", dump)
    assert (parsed["unit"], parsed["total"]) == ("bytes", 4 << 20)
    assert [(row["name"], row["error"]) for row in parsed["rows"]] == [
        ("parse", 196000), ("serve", 0), ("main", 0), ("start", 0)
    ]
    assert report("top", "--cum", dump)["rows"][0]["name"] == "serve"


def test_threads_labels_and_addresses(tmp_path):
    rows = [
        Row("main;a", 100, fields="t=1 l=1"),
        Row("main;a", 20, fields="t=2"),
        Row("main;b", 3, fields="t=2 l=1"),
    ]
    dump = heap_dump(tmp_path / "h", rows, "thread: 1 boss", "thread: 2 worker", "label: 1 parse")

    def flats(*options):
        return {r["name"]: r["flat"] for r in report("top", dump, *options)["rows"] if r["flat"]}

    assert flats("--by", "thread") == {"boss": 100, "worker": 23}
    assert flats("--by", "Labels") == {"parse": 103, "[no label]": 20}
    assert flats("--thread", "work") == {"a": 20, "b": 3}
    assert flats("--thread", "work", "--label", "parse") == {"b": 3}
    b = FIRST_ADDRESS + 2 * FUNCTION_SIZE
    assert flats(f"--address={b:#x}-{b + FUNCTION_SIZE:#x}") == {"b": 3}
    assert "no sample passes" in hotheap("top", "--command", "other", dump).stderr
    assert "23 B, filtered from 123 B" in hotheap("top", "--thread=worker", dump).stdout


def test_cut_stacks_are_labelled(tmp_path):
    dump = heap_dump(tmp_path / "h", [Row("a;b", 7, fields="c"), Row("a;b", 1)])
    rows = rows_by_name(report("top", dump))
    assert (rows["[cut stack]"]["cum"], rows["b"]["flat"]) == (7, 8)
    assert report("top", "--focus", "cut stack", dump)["total"] == 7
    assert report("top", "--ignore", r"^\[cut stack\]$", dump)["total"] == 1
    assert report("top", "--ignore", "stack", dump)["total"] == 8


def test_size_and_lifetime_of_allocations(tmp_path):
    # Of 1,000 blocks 1 is live, and 3 in 4 of those that were timed went within a millisecond.
    dump = heap_dump(tmp_path / "h", [Row("main;f", 48, 48000, 1000, "f=100,250000,75")])
    row = report("top", dump)["rows"][0]
    assert (row["mean_size"], row["mean_lifetime_ns"], row["short_lived"]) == (48, 2500000, 0.749)
    assert (
        "1,000 allocations of 48 B on average; mean lifetime 2.50 ms; 75% freed within 1 ms"
        in hotheap("traces", dump).stdout
    )
    assert re.search(r"48 B +2.50 ms +75%  f", hotheap("top", "--value=alloc_space", dump).stdout)


def test_the_deepest_stack_fits_every_view(tmp_path):
    profile = folded(tmp_path / "deep", {";".join(["a", "b"] * 30000): 5})
    assert rows_by_name(report("top", profile))["a"]["cum"] == 5
    for command in (["tree"], ["tree", "--bottom-up"], ["peek", "a"], ["graph"], ["flame"]):
        assert len(hotheap(*command, profile).stdout) < 5_000_000
