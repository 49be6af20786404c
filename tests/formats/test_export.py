"""What export writes, read by the tools that it is for."""

import json
import re

import jsonschema
import pytest
from hypothesis import given, settings, strategies

from formats.samples import HEAP, flat, info, saved
from harness import SOURCE, hotheap, report, run

SCHEMA = SOURCE / "tools/lint/node_modules/speedscope/dist/release/file-format-schema.json"
ODD_NAMES = HEAP.replace("10 parse", '10 a;b "c"\\x0afn=(1) \\x1b[31m\\xff')


def go_pprof(*arguments):
    return run("go", "tool", "pprof", *arguments).stdout


def test_go_pprof_reads_names_lines_and_every_column(peers, tmp_path):
    exported = tmp_path / "out.pb.gz"
    hotheap("export", "-o", exported, peers / "new.0001.heap")
    text = go_pprof("-top", "-lines", "-unit=B", "-symbolize=none", exported)
    assert re.search(r"^ *2000000B .* keep_small \S*known\.c:\d+$", text, re.M)
    assert "File: formats_known" in text and "Type: inuse_space" in text
    assert re.search(r"^ *500 .* churn$", go_pprof("-top", "-alloc_objects", exported), re.M)


def test_go_pprof_reads_labels_and_build_ids(tmp_path):
    identified = "MAPPED_LIBRARIES:\n1000-2000 /opt/app/server (@0) C0FFEE"
    dump = saved(tmp_path / "d", HEAP.replace("MAPPED_LIBRARIES:", identified))
    hotheap("export", "--format", "pprof", "-o", tmp_path / "out", dump)
    text = go_pprof("-raw", tmp_path / "out")
    for part in "thread:[worker 1]", "label:[import]", "/opt/app/server c0ffee":
        assert part in text


def test_go_pprof_shows_names_as_we_do(tmp_path):
    stack = "main.cold;_ZN4shop4Cart3addEi;py::<module>:/a.py;JS:~<anonymous> (x.js:1) 5\n"
    hotheap("export", "-o", tmp_path / "out.pb.gz", saved(tmp_path / "folded", stack))
    text = go_pprof("-top", tmp_path / "out.pb.gz")
    assert set(re.findall(r" 5 +100%  (\S.*)$", text, re.M)) == {
        "main", "shop::Cart::add", "py::<module>:/a.py", "JS:~<anonymous> (x.js:1)"}


def test_go_pprof_reads_cpu_time(peers, tmp_path):
    hotheap("export", "-o", tmp_path / "cpu.pb.gz", peers / "cpu.prof")
    total = report("top", peers / "cpu.prof")["total"]
    assert f"of {total}ns total" in go_pprof("-top", "-unit=ns", tmp_path / "cpu.pb.gz")


def test_pprof_format_loses_nothing_that_reports_show(tmp_path):
    dump = saved(tmp_path / "d", HEAP.replace("# dump", "# note: incomplete\n# dump"))
    hotheap("export", "-o", tmp_path / "out.pb.gz", dump)
    for options in [], ["--by", "thread"], ["--by", "label"], ["--value", "alloc_space"]:
        before, after = (
            [(row["name"], row["flat"], row["cum"], row["error"])
             for row in report("top", *options, path)["rows"]]
            for path in (dump, tmp_path / "out.pb.gz"))
        assert before == after
    assert "incomplete" in info(tmp_path / "out.pb.gz")["notes"]


def test_callgrind_annotate_agrees(peers, tmp_path):
    exported = tmp_path / "callgrind.out"
    hotheap("export", "--value", "alloc_space", "-o", exported, peers / "new.0001.heap")
    for inclusive, function, cost in (("no", "churn", 500 * 4096),
                                      ("yes", "serve", 500 * 4096 + 2000 * 1000)):
        result = run("callgrind_annotate", f"--inclusive={inclusive}", exported)
        assert re.search(rf"^ *{cost:,} .*known\.c:{function} ", result.stdout, re.M)
        assert re.search(r"^ *2,000,000 .*malloc\(1000\)", result.stdout, re.M)
        assert result.stderr == ""


def test_speedscope_holds_the_stacks(peers):
    parsed = json.loads(hotheap("export", "--format", "speedscope", peers / "new.0001.heap").stdout)
    names = [frame["name"] for frame in parsed["shared"]["frames"]]
    [profile] = parsed["profiles"]
    assert {tuple(names[index] for index in stack[-2:]): weight
            for stack, weight in zip(profile["samples"], profile["weights"], strict=True)} == {
        ("main", "keep_large"): 3 << 21, ("serve", "keep_small"): 2000 * 1000}
    assert (profile["unit"], profile["endValue"]) == ("bytes", sum(profile["weights"]))


@pytest.mark.skipif(not SCHEMA.exists(), reason="needs `npm ci --prefix tools/lint`")
def test_speedscope_meets_its_schema(peers, tmp_path):
    schema = json.loads(SCHEMA.read_text())
    for arguments in ([peers / "cpu.prof"], [saved(tmp_path / "odd", ODD_NAMES)],
                      ["--focus", "nothing", peers / "cpu.prof"]):
        exported = hotheap("export", "--format", "speedscope", *arguments).stdout
        jsonschema.validate(json.loads(exported), schema)


def test_names_stay_text(tmp_path):
    dump = saved(tmp_path / "d", ODD_NAMES)
    folded = hotheap("export", "--format", "folded", dump).stdout
    assert [line.count(";") for line in folded.splitlines()] == [2, 2]
    callgrind = hotheap("export", "--format", "callgrind", dump).stdout
    assert "\nfn=(1) \\x1b" not in callgrind and "\x1b" not in folded + callgrind


def test_filters_apply(peers):
    folded = hotheap("export", "--format", "folded", "--show-from", "^serve$",
                     peers / "new.0001.heap").stdout
    assert folded == "serve;keep_small 2000000\n"


def test_a_failure_leaves_the_old_output(tmp_path):
    old = saved(tmp_path / "out.folded", "kept")
    hotheap("export", "-o", old, saved(tmp_path / "cut", HEAP[:-9]), status=1)
    assert old.read_text() == "kept"
    assert "--format" in hotheap("export", "-o", tmp_path / "out.txt", old, status=2).stderr


NAME = strategies.text("ab:<>( é", min_size=1, max_size=4).map(lambda text: f"f{text}x")


@settings(max_examples=10, derandomize=True, deadline=None, database=None)
@given(strategies.dictionaries(strategies.lists(NAME, min_size=1, max_size=5).map(";".join),
                               strategies.integers(1, 1 << 50), min_size=1, max_size=8))
def test_stacks_survive_a_trip_through_pprof_format(stacks):
    text = "".join(f"{stack} {value}\n" for stack, value in stacks.items()).encode()
    packed = hotheap("export", "--format", "pprof", "-", input=text, text=False).stdout
    again = hotheap("export", "--format", "folded", "--full-names", "-", input=packed, text=False)
    assert sorted(again.stdout.splitlines()) == sorted(text.splitlines())
    assert sum(flat("-", input=packed, text=False).values()) == sum(stacks.values())
