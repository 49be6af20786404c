"""Reading `perf script`, with perf itself as the source and the judge."""

import gzip
import re
from pathlib import Path

import pytest

from harness import hotheap, report, run
from record.recording import WORKLOAD, needs_perf_events, record, remove_perf_map, stacks, top

WORK = ["split", 160, "child", 40, "calls", 40, "touch", 3000]
KID = "tmux: kid 2"
FIELD_SETS = [
    [],
    ["--header", "--ns", "--show-mmap-events", "--show-task-events", "--show-lost-events"],
    ["-F", "+pid,+cpu"],
    ["-F", "comm,pid,tid,cpu,time,event,ip,sym,dso"],
    ["-F", "comm,tid,period,event,ip,sym,symoff,dso"],
    ["-F", "comm,event,ip,sym"],
    ["-F", "comm,pid,time,event,addr,ip,sym"],
]


def perf_record(file, *options, work=WORK):
    printed = run("perf", "record", "-q", "-N", "--no-bpf-event", "--sample-cpu", "-d", "-F", 1000,
                  "-o", file, "-e", "cpu-clock:u", *options, "--", WORKLOAD, *work)
    return printed.stdout


def perf_report(data, *options):
    """For each event, the columns of each row."""
    text = run("perf", "report", "-i", data, "--stdio", "-g", "none", "--no-inline", "-t", "\t",
               *options).stdout
    events = {}
    for line in text.splitlines():
        if heading := re.match(r"# Samples: .* of event '([\w-]+)", line):
            rows = events[heading[1]] = []
        elif line.strip() and not line.startswith("#"):
            rows.append([cell.strip().removeprefix("[.] ") for cell in line.split("\t")])
    return events


def perf_sums(data, field, key):
    return {event: {name: int(value) for value, name in rows} for event, rows in
            perf_report(data, "--no-children", "-F", f"{field},{key}", "--sort", key).items()}


def script(data, *options):
    file = data.with_suffix(".txt")
    file.write_text(run("perf", "script", "--no-inline", "-i", data, *options).stdout)
    return file


def flat(*arguments):
    return {name: row["flat"] for name, row in top(*arguments).items() if row["flat"]}


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    directory = tmp_path_factory.mktemp("perf")
    perf_record(directory / "chains.data", "-e", "page-faults:u", "--call-graph", "dwarf")
    perf_record(directory / "flat.data", "-e", "page-faults:u")
    return directory


@needs_perf_events
@pytest.mark.parametrize("kind", ["chains", "flat"])
def test_every_field_set_gives_what_perf_report_gives(recordings, kind):
    data = recordings / f"{kind}.data"
    expected = {(field, key): perf_sums(data, field, key)
                for field in ["period", "sample"] for key in ["comm", "sym"]}
    assert expected["sample", "comm"]["cpu-clock"][KID] > 10
    for fields in FIELD_SETS:
        file = script(data, *fields)
        chosen = fields[-1] if fields else ""
        field = "sample" if "comm" in chosen and "period" not in chosen else "period"
        for event, function in [("cpu-clock", "heavy"), ("page-faults", "touch")]:
            assert flat(file, "--event", event, "--by", "command") == \
                expected[field, "comm"][event], fields
            assert flat(file, "--event", event)[function] == \
                expected[field, "sym"][event][function], fields


@needs_perf_events
@pytest.mark.parametrize("kind", ["chains", "flat"])
@pytest.mark.parametrize("fields", ["ip,sym", "comm,pid,ip,sym,dso"])
def test_without_events_samples_are_counted(recordings, kind, fields):
    data = recordings / f"{kind}.data"
    expected = sum(rows.get("heavy", 0) for rows in perf_sums(data, "sample", "sym").values())
    assert flat(script(data, "-F", fields))["heavy"] == expected


@needs_perf_events
def test_record_agrees_with_perf_report(recordings, tmp_path):
    file, _ = record(tmp_path, WORKLOAD, *WORK)
    total = report("top", file)["total"]
    data = recordings / "chains.data"
    assert top(file)["heavy"]["module"] == str(Path(WORKLOAD).resolve())
    assert "leaks are found in heap dumps" in hotheap("leaks", file, status=1).stderr
    for key, grouping, names in [
        ("sym", "function", ["heavy", "light", "middle", "split", "calls"]),
        ("comm", "command", ["record_workload", KID]),
        ("dso", "module", ["record_workload", "libc.so.6"]),
    ]:
        ours = {name.split("/")[-1]: row for name, row in top(file, "--by", grouping).items()}
        theirs = {row[2]: row for row in perf_report(data, "--sort", key)["cpu-clock"]}
        for name in names:
            children, own = (float(cell.rstrip("%")) for cell in theirs[name][:2])
            # Three standard deviations of the difference of two shares of 240 samples
            assert 100 * ours[name]["flat"] / total == pytest.approx(own, abs=13)
            if key == "sym":
                assert 100 * ours[name]["cum"] / total == pytest.approx(children, abs=13)


def test_top_names_each_rows_command_and_module(tmp_path):
    libc, musl = "/lib/libc.so.6", "/lib/ld-musl.so.1"
    samples = [
        ("sh", 5, [("copy", musl), ("main", "/bin/sh")]),
        ("app", 3, [("copy", libc), ("main", "/bin/app")]),
        ("app", 1, [("main", "/bin/app")]),
        ("cat", 4, [("grow", libc), ("copy", libc), ("copy", libc), ("copy", libc)]),
    ]
    file = tmp_path / "perf.txt"
    file.write_text("".join(
        f"{command} 7 1.0: {period} page-faults:\n"
        + "".join(f"\t{0x1000 + ord(name[0]):x} {name} ({path})\n" for name, path in frames) + "\n"
        for command, period, frames in samples))
    lines = hotheap("top", file).stdout.splitlines()[2:]
    assert [line[line.index("%", 40) + 3:] for line in lines] == [
        "command  module           function",
        "sh +2    ld-musl.so.1 +1  copy",
        "cat      libc.so.6        grow",
        "app +1   app +1           main",
    ]
    assert hotheap("pprof", "--text", file).stdout.startswith("Total: 4 samples\n")
    row = top(file, "--command", "app|cat")["copy"]
    assert [row[key] for key in ["command", "commands", "module", "modules"]] == ["app", 2, libc, 1]


@needs_perf_events
def test_the_condensed_form_and_other_ways_to_save_a_file(recordings, tmp_path):
    original = script(recordings / "chains.data", "-F", "comm,event,ip,sym")
    text = original.read_text()
    expected = stacks(original, "--value", "cpu-clock")
    assert any(stack[-3:] == ("split", "middle", "light") for stack in expected)

    condensed = ""
    for sample in filter(None, (part.strip().splitlines() for part in text.split("\n\n"))):
        condensed += f"{sample[0].strip().removesuffix(':u:')} {len(sample) - 1}\n"
        condensed += "".join(f"{frame.strip()}\n" for frame in sample[1:])
    for content in [text, text.expandtabs(), condensed]:
        for saved in [content.encode(), gzip.compress(
                ("\ufeff\n" + content).replace("\n", " \r\n").encode())]:
            (tmp_path / "saved").write_bytes(saved)
            assert stacks(tmp_path / "saved", "--value", "cpu-clock") == expected
        assert KID in top(tmp_path / "saved", "--by", "command")


@needs_perf_events
def test_generated_code_and_source_lines(tmp_path):
    data = tmp_path / "jit.data"
    printed = perf_record(data, work=["jit", 60])
    file = script(data, "-F", "+srcline")
    expected = perf_sums(data, "period", "sym")["cpu-clock"]
    remove_perf_map(printed)
    event, = report("jit", file)["events"]
    assert event["kinds"] == [{"name": "baseline", "value": expected["JS:^first version.js:1"]}]
    assert event["rows"][0]["address"] == printed.split()[1]
    assert top(file)["light"]["file"].endswith("workload.c")


SCRIPT = """\
Web Content 2  4242/4243  [001]  10.000001:       1000 cycles:P:
\t            1010 inner<char (*)(int)>+0x10 (inlined)
\t            1010 operator() (int)+0x10 (/opt/my (old) app/bin (deleted))
\t            2020 [unknown] (/lib/libz.so)

dd  4244/4244  [000]  10.000002:          1 sched:sched_switch: prev_comm=dd ==> next_pid=0
\tffffffff81000010 schedule+0x10 ([kernel.kallsyms])

dd  4244/4244  [000]  10.000003:        200 cycles:P:
\t    7f0000000010 [unknown] ([unknown])

dd  4244/4244  [000]  10.000004:         30 cycles:P:
\t    7f0000000020 [unknown] ([unknown])

"""


def test_odd_names_unknown_frames_and_filters(tmp_path):
    file = tmp_path / "script"
    file.write_text(SCRIPT)
    assert stacks(file, "--full-names") == {
        ("libz.so@0x2020", "operator() (int)", "inner<char (*)(int)>"): 1000,
        ("0x7f0000000010",): 200,
        ("0x7f0000000020",): 30,
    }
    assert flat(file, "--focus", "my .old. app/bin$", "--by", "command") == {"Web Content 2": 1000}
    assert flat(file, "--event", "sched:sched_switch") == {"schedule": 1}
    assert report("top", file, "--command", "^dd$")["total"] == 230
    assert flat(file, "--address", "7f0000000018-7f0000001000") == {"0x7f0000000020": 30}


@pytest.mark.parametrize("content, cause", [
    (SCRIPT + "Segmentation fault\nand more\n", "line 15: expected a sample"),
    (SCRIPT + "Segmentation fault\n", "line 15: expected a sample"),
    (SCRIPT.replace("2020 [", "20x20 ["), "line 4: expected an address"),
    ("app cycles 3\n401000 leaf\n402000 caller\n", "cut short"),
    ("app cycles 1\n401000 leaf\n402000 caller\n", "line 3: expected PROGRAM EVENT N"),
    ("app cycles 70000\n" + "401000 f\n" * 70000, "deeper than the limit"),
    ("app 1 1.0: cycles:\n" + "\t401000 f (inlined)\n" * 70000, "deeper than the limit"),
    ("".join(f"app 1 1.0: event{number}:\n" for number in range(300)), "limit of 256"),
], ids=range(8))
def test_bad_input_names_its_cause(tmp_path, content, cause):
    (tmp_path / "bad").write_text(content)
    assert cause in hotheap("top", tmp_path / "bad", status=1).stderr


@pytest.mark.parametrize("content", ["my main loop 1\nadd one 2\n", "Thread 1: run 1\nfeed 2\n"])
def test_folded_stacks_are_not_taken_for_these(content):
    assert report("top", "-", input=content)["total"] == 3


@pytest.mark.parametrize("name, column, marker", [
    ("chains", "cpu-clock", " cpu-clock:u:"),
    ("condensed", "cpu-clock", " cpu-clock "),
    ("flat", "page-faults", " page-faults/period=40/:"),
    ("source-lines", "cpu-clock", " cpu-clock:"),
])
def test_saved_output_of_perf_6_1(name, column, marker):
    """These files also seed the fuzzers."""
    file = Path(__file__).parent / "data" / f"{name}.txt"
    weight = {"chains": 8333333, "flat": 40}.get(name, 1)
    expected = file.read_text().count(marker) * weight
    assert report("top", file, "--event", column)["total"] == expected > 0
