"""Every format gives the numbers that its writer meant, however it is stored or merged."""

import gzip
import math
import re
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies

from formats.samples import HEAP, KNOWN, MAPS, NAMES, cpu, flat, info, refusal, saved
from harness import hotheap, preloaded, report, rows_by_name, run

LIVE = {"keep_large": 3 << 21, "keep_small": 2000 * 1000}
DATA = Path(__file__).parent / "data"


def zstd(content):
    return run("zstd", "-c", input=content, text=False).stdout


def test_gperftools_heap(peers):
    dump = peers / "new.0001.heap"
    assert flat(dump) == LIVE
    assert flat("--value", "alloc_objects", dump) == {
        "keep_large": 3, "keep_small": 2000, "churn": 500}


def test_gperftools_cpu(peers):
    rows = rows_by_name(report("top", peers / "cpu.prof"))
    assert rows["spin"]["cum"] > 0.5 * rows["main"]["cum"] > 0
    assert rows["main"]["cum"] % 10_000_000 == 0


@pytest.mark.parametrize("kind", ["sample", "growth"])
def test_tcmalloc_sample_and_growth_match_perl(tmp_path, kind):
    dump = tmp_path / kind
    preloaded(KNOWN, 2000, 0, kind, dump, library="libtcmalloc.so.4",
              env={"TCMALLOC_SAMPLE_PARAMETER": 16384})
    perl = run("google-pprof", "--text", "--show_bytes", KNOWN, dump).stdout
    ours = report("top", dump)
    assert ours["total"] == pytest.approx(int(re.search(r"Total: (\d+)", perl)[1]), rel=1e-4)
    assert ours["rows"][0]["name"] == ("keep_large" if kind == "sample" else "main")
    assert (ours["error"] > 0) == (kind == "sample")


def test_jemalloc_matches_jeprof(peers):
    dump = peers / "jemalloc.heap"
    theirs = run("jeprof", "--text", "--show_bytes", "--alloc_space", KNOWN, dump).stdout
    ours = report("top", "--value", "alloc_space", dump)
    assert ours["total"] == pytest.approx(int(re.search(r"Total: (\d+)", theirs)[1]), rel=1e-4)
    small = rows_by_name(ours)["keep_small"]
    assert abs(small["flat"] - 2000 * 1024) < 4 * small["error"] < small["flat"]


def test_jemalloc_without_accumulation_has_no_allocated_columns(tmp_path):
    text = "heap_v2/1\n t*: 1: 8 [0: 0]\n@ 0x1001\n t*: 1: 8 [0: 0]\n\nMAPPED_LIBRARIES:\n" + MAPS
    values = info(saved(tmp_path / "j", text))["values"]
    assert {value["name"]: value["total"] for value in values} == {
        "inuse_objects": 1, "inuse_space": 8}


def test_proto_from_go_pprof(peers, tmp_path):
    run("go", "tool", "pprof", "-proto", "-output", tmp_path / "go.pb.gz", peers / "new.0001.heap")
    assert flat(tmp_path / "go.pb.gz") == LIVE


def test_profiles_from_gos_runtime(tmp_path):
    run("go", "run", Path(__file__).with_name("known.go"), tmp_path,
        env={"GOCACHE": tmp_path / "cache", "CGO_ENABLED": 0})
    heap, allocs, profile = (tmp_path / name for name in ("heap", "allocs", "cpu"))
    # A collection that starts within a function adds a few bytes to it.
    assert flat(heap)["main.keep"] >> 20 == 8
    assert flat(allocs)["main.churn"] >> 20 == 16
    assert flat(heap, allocs)["main.keep"] >> 20 == 16
    spinning = report("top", "--label", "^job=spin$", profile)
    assert rows_by_name(spinning)["main.spin"]["cum"] > 0


def test_folded_from_perl_pprof(peers, tmp_path):
    text = run("google-pprof", "--collapsed", KNOWN, peers / "new.0001.heap").stdout
    assert flat(saved(tmp_path / "perl.folded", text)) == LIVE


def test_folded_as_people_write_it(tmp_path):
    text = "# made by hand\n\nmain;a (b.py:1) 3\nmain;a (b.py:1)\t4.0  \n  main 2\nmain;c 0"
    assert flat(saved(tmp_path / "f", text)) == {"a (b.py:1)": 7, "main": 2}


STACKS = strategies.lists(strategies.lists(strategies.sampled_from(
    ["0x9001", " 0x9011", "9021", "0x00009021", "\t0x9011"]), min_size=1, max_size=5), max_size=30)


@settings(max_examples=20, derandomize=True, deadline=None, database=None)
@given(STACKS)
def test_rows_that_end_alike_keep_their_own_stacks(stacks):
    names = {0x9001: "main", 0x9011: "parse", 0x9021: "grow"}
    rows = "".join(f"1: 1 [1: 1] @ {' '.join(stack)}\n" for stack in stacks)
    text = f"heap profile: 0: 0 [0: 0] @ heapprofile\n# hotheap: 1\n{rows}{NAMES}# end\n"
    folded = hotheap("export", "--format", "folded", "-", input=text).stdout
    assert {line.split()[0]: int(line.split()[1]) for line in folded.splitlines()} == Counter(
        ";".join(names[int(word, 16)] for word in reversed(stack)) for stack in stacks)


def test_heap_v2_is_unsampled_with_its_error(tmp_path):
    text = ("%warn tcmalloc's preamble\nheap profile: 4: 400 [4: 400] @ heap_v2/1000\n"
            "4: 400 [4: 400] @ 0x1001\n\nMAPPED_LIBRARIES:\n" + MAPS)
    weight = 1 / (1 - math.exp(-100 / 1000))
    top = report("top", saved(tmp_path / "h", text))
    assert top["total"] == round(400 * weight)
    assert top["error"] == pytest.approx(1.96 * 100 * math.sqrt(4 * weight * (weight - 1)))


@pytest.mark.parametrize("layout", ["<Q", ">Q", "<I", ">I"])
def test_cpu_word_sizes_and_byte_orders(tmp_path, layout):
    # 0x9010 is the start of parse as a leaf, and the end of main as a return address.
    records = [(5, 0x9010, 0x9010), (2, 0x9025, 0x9015, 0x9005), (1, 0x9010, 0x9010), (0, 0x9000)]
    rows = rows_by_name(report("top", saved(tmp_path / "p", cpu(records, layout))))
    assert {name: (row["flat"], row["cum"]) for name, row in rows.items()} == {
        "parse": (6e6, 8e6), "grow": (2e6, 2e6), "main": (0, 8e6)}
    assert rows["parse"]["error"] == pytest.approx(1.96e6 * math.sqrt(6))


def test_our_annotations(tmp_path):
    dump = saved(tmp_path / "d", HEAP)
    grow = rows_by_name(report("top", dump))["grow"]
    assert (grow["flat"], grow["error"]) == (300000, 1.96 * 300000)
    assert (grow["mean_lifetime_ns"], grow["short_lived"]) == (1_250_000, 0.333)
    assert flat("--by", "thread", dump) == {"reader": 10000, "worker 1": 300000}
    assert flat("--label", "import", dump) == {"grow": 300000}
    assert flat("--by", "command", dump) == {"server": 310000}
    facts = info(dump)
    assert (facts["dump"], facts["reason"], facts["cut_stacks"]) == (7, "a ] and a \\", 1)
    assert sum(facts["memory"].values()) == 2 * facts["memory"]["rss"] == 1800
    assert re.search(r"cached +80 B +8\.9%", hotheap("info", dump).stdout)


STORED = {
    "gzip": gzip.compress,
    "gzip in two members": lambda text: gzip.compress(text[:99]) + gzip.compress(text[99:]),
    "zstd": zstd,
    "zstd in two frames": lambda text: zstd(text[:99]) + zstd(text[99:]),
    "mostly padding": lambda text: zstd(text + b"\n" * 1_000_000),
    "CRLF and BOM": lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"),
    "blank lines": lambda text: b"\n" + text.replace(b"\n", b"  \n\n"),
    "no last newline": bytes.rstrip,
}


@pytest.mark.parametrize("how", STORED)
@pytest.mark.parametrize("text", [HEAP, "main;parse 10000\nmain;parse;grow 300000\n"],
                         ids=["heap", "folded"])
def test_storage_makes_no_difference(tmp_path, text, how):
    assert flat(saved(tmp_path / "a b", STORED[how](text.encode()))) == {
        "parse": 10000, "grow": 300000}


def test_standard_input_and_pipes(peers):
    dump = peers / "new.0001.heap"
    assert flat("-", input=gzip.compress(dump.read_bytes()), text=False) == LIVE
    assert flat("/dev/stdin", input=dump.read_text()) == LIVE
    with dump.open() as file:
        assert flat(KNOWN, "-", stdin=file) == LIVE


def test_runs_merge_despite_aslr(peers):
    both = [peers / "old.0001.heap", peers / "new.0001.heap"]
    assert flat(*both) == {"keep_large": 6 << 21, "keep_small": 2500 * 1000}
    assert info(*both)["stacks"] == info(both[0])["stacks"]


def test_merging_adds_variances_and_warns_of_one_run(tmp_path):
    first = saved(tmp_path / "a", HEAP)
    other = saved(tmp_path / "b", HEAP.replace("5f0c", "0000"))
    assert report("top", first, other)["error"] == pytest.approx(1.96 * 300000 * math.sqrt(2))
    assert info(first, other)["memory"]["rss"] == 1800
    assert "one process" in hotheap("top", first, first).stderr
    assert "one process" not in hotheap("top", first, other).stderr


def test_heap_and_cpu_do_not_merge(peers):
    assert "cannot be added" in refusal(peers / "new.0001.heap", peers / "cpu.prof")


def test_a_prefix_is_its_series_in_numeric_order(tmp_path):
    for number, ending in (9, ""), (9998, ".gz"), (10000, ""), (10000, ".gz"):
        text = HEAP.replace("dump: 7", f"dump: {number}").encode()
        saved(tmp_path / f"app.{number:04}.heap{ending}", gzip.compress(text) if ending else text)
    for stranger in "app_77.20000.heap", "app.peak", "app.20000.heap.tmp", "app.x.heap":
        saved(tmp_path / stranger, "")
    assert info(tmp_path / "app")["dump"] == 10000
    assert report("leaks", tmp_path / "app")["dumps"] == 3


def test_paths_in_maps(peers, tmp_path):
    moved = tmp_path / "my app (@1) x"
    moved.symlink_to(KNOWN)
    text = (peers / "new.0001.heap").read_text().replace(str(KNOWN), f"{moved} (deleted)")
    assert flat(saved(tmp_path / "d", text)) == LIVE


def test_files_of_format_version_1_still_open():
    """Release 0.1.0 wrote these. Every later one must read them, so never make them anew."""
    heap, profile = info(DATA / "version1.heap"), info(DATA / "version1.prof")
    assert [(value["total"], value["error"]) for value in heap["values"]] == [
        (20507, 2240), (28533200, 2354478), (19946, 2232), (26234630, 2232211)]
    assert (heap["dump"], heap["memory"]["rss"], heap["sampling"]) == (1, 20373504, "65536")
    assert heap["modules"][0]["build_id"] == "e1fe60049be0fd7e5b64ebde3cf11e169523d6ef"
    assert profile["cpu_time_ns"] == 102266464
    assert flat("--by", "thread", DATA / "version1.prof") == {"formats_known": 100_000_000}


def test_our_library_agrees_with_gperftools(tmp_path):
    preloaded(KNOWN, env={"HEAPPROFILE": tmp_path / "h", "HOTHEAP_COMPRESS": "zstd"})
    assert flat("--focus", "^main$", tmp_path / "h") == LIVE
