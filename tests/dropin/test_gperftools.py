"""Programs that were written for gperftools. Where it has an answer, that is the truth."""

import os
import re

import pytest

from harness import BUILD, DEBIAN_PYTHON, dumps, hotheap, preloaded, program, report
from harness import rows_by_name, run

COMPAT = BUILD / "lib/hotheap/compat"
PAGE = os.sysconf("SC_PAGE_SIZE")
MIB = 2**20
DEBIAN_BUILD = {"cpu": "profiler", "heap": "tcmalloc", "extension": "tcmalloc"}
BUILDS = ["tcmalloc", "shared", "static"]
BOTH_NAMES = ["profiler_first", "tcmalloc_first", "every_name"]
CPU_BUILDS = ["profiler", *BOTH_NAMES, "shared", "static"]


def ours(directory, name, *arguments, **env):
    return run(program(f"dropin_{name}"), *arguments, cwd=directory,
               env={"LD_LIBRARY_PATH": COMPAT, **env})


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    """Runs a scenario on gperftools, once, and gives its result and directory."""
    results = {}

    def result(source, scenario, **env):
        key = (source, scenario, *env.items())
        if key not in results:
            directory = tmp_path_factory.mktemp("real")
            path = program(f"dropin_{source}_{DEBIAN_BUILD[source]}")
            results[key] = run(path, scenario, cwd=directory, env=env), directory
        return results[key]

    return result


def side_by_side(real, directory, name, scenario, **env):
    """Asserts the same facts and the same file names, and gives gperftools' directory."""
    expected, real_directory = real(name.partition("_")[0], scenario, **env)
    assert ours(directory, name, scenario, **env).stdout == expected.stdout != ""
    assert sorted(os.listdir(directory)) == sorted(os.listdir(real_directory))
    return real_directory


def values(profile, *options, column="cum"):
    return {name: row[column]
            for name, row in rows_by_name(report("top", *options, profile)).items()}


def milliseconds(count):
    return pytest.approx(count * 1e6, abs=30e6)


def test_the_path_decides_which_library_runs():
    path = program("dropin_cpu_every_name")
    assert "hotheap/compat" not in run("ldd", path).stdout
    loaded = re.findall(r"(?:tcmalloc|profiler)\S* => (\S+)",
                        run("ldd", path, env={"LD_LIBRARY_PATH": COMPAT}).stdout)
    assert sorted(os.path.realpath(name) for name in loaded) == [
        os.path.realpath(BUILD / "lib" / name) for name in ["libhotheap.so", "libhotheap_cpu.so"]]


def test_every_c_function_of_the_headers_is_there():
    def exported(library):
        return set(run("nm", "-D", "--defined-only", "-j", library).stdout.split())

    public = re.compile("tc_|nallocx|Profil|HeapProfil|IsHeap|GetHeap|MallocExtension_|MallocHook_")
    for name in ["libtcmalloc_and_profiler.so.4", "libprofiler.so.0"]:
        theirs = exported(run("cc", f"-print-file-name={name}").stdout.strip())
        wanted = {symbol for symbol in theirs if public.match(symbol) and "Leak" not in symbol}
        assert len(wanted) >= 10
        assert wanted - exported(COMPAT / name) == set()


@pytest.mark.parametrize("name", ["libtcmalloc.so.4", "libprofiler.so.0"])
def test_no_library_is_needed_but_libc(name):
    needed = re.findall(r"NEEDED.*\[(lib.*)\]", run("readelf", "-d", COMPAT / name).stdout)
    assert needed == ["libc.so.6"]


def test_the_cpu_profiler_alone_leaves_malloc():
    assert " malloc\n" not in run("nm", "-D", "--defined-only", COMPAT / "libprofiler.so.0").stdout


@pytest.mark.parametrize("build", CPU_BUILDS)
def test_start_and_stop(real, tmp_path, build):
    side_by_side(real, tmp_path, f"cpu_{build}", "start_and_stop")
    times = values(tmp_path / "cpu.prof")
    assert times["inside"] == milliseconds(150)
    assert "outside" not in times


def test_filter(real, tmp_path):
    side_by_side(real, tmp_path, "cpu_profiler_first", "filtered")
    times = values(tmp_path / "cpu.prof")
    assert times["inside"] == milliseconds(150)
    assert "outside" not in times


@pytest.mark.parametrize("build", BOTH_NAMES)
def test_one_cpu_profiler_however_many_names(tmp_path, build):
    result = ours(tmp_path, f"cpu_{build}", "threaded", CPUPROFILE="cpu.prof", HEAPPROFILE="heap",
                  HOTHEAP_DEPTH="bad")
    assert sorted(os.listdir(tmp_path)) == ["cpu.prof", "heap.0001.heap"]
    assert result.stderr.count("PROFILE: interrupts") == result.stderr.count("HOTHEAP_DEPTH") == 1
    assert values(tmp_path / "cpu.prof")["outside"] == milliseconds(50)
    assert values(tmp_path / "cpu.prof", "--by", "thread")["worker"] == milliseconds(150)


@pytest.mark.parametrize("build", ["profiler", "profiler_first", "tcmalloc_first"])
def test_preloaded_over_gperftools_itself(tmp_path, build):
    hotheap("run", "--heap", "heap", "--cpu", "cpu.prof", program(f"dropin_cpu_{build}"),
            "threaded", cwd=tmp_path)
    # libtcmalloc asks for a dump of its own at exit.
    assert set(os.listdir(tmp_path)) - {"heap.0002.heap"} == {"cpu.prof", "heap.0001.heap"}
    assert values(tmp_path / "cpu.prof")["inside"] == milliseconds(150)


@pytest.mark.parametrize("name, scenario", [("heap", "hooks"), ("heap", "dumps"),
                                            ("heap", "mappings"), ("extension", "members")])
def test_calls_when_preloaded_over_gperftools_itself(real, tmp_path, name, scenario):
    result = preloaded(program(f"dropin_{name}_tcmalloc"), scenario, cwd=tmp_path)
    assert result.stdout == real(name, scenario)[0].stdout


@pytest.mark.parametrize("first, later", [("libprofiler.so.0", "libtcmalloc_and_profiler.so.4"),
                                          ("libtcmalloc.so.4", "libprofiler.so.0")])
def test_one_cpu_profiler_when_a_name_is_loaded_later(tmp_path, first, later):
    script = f"import ctypes; print(ctypes.CDLL('{later}').ProfilerStart(b'second.prof'))"
    result = run(DEBIAN_PYTHON, "-Sc", script, cwd=tmp_path,
                 env={"LD_LIBRARY_PATH": COMPAT, "LD_PRELOAD": first, "CPUPROFILE": "cpu.prof"})
    assert result.stdout == "0\n"
    assert os.listdir(tmp_path) == ["cpu.prof"]


def test_the_wall_clock_samples_every_thread(tmp_path):
    result = ours(tmp_path, "cpu_profiler", "sleeping", CPUPROFILE="cpu.prof",
                  CPUPROFILE_REALTIME="")
    each_thread = values(tmp_path / "cpu.prof")["sleeper"] / 3
    assert 250e6 < each_thread < (int(result.stdout) + 20) * 1e6


def test_timer_signal(real, tmp_path):
    side_by_side(real, tmp_path, "cpu_profiler", "timer_signal", CPUPROFILE="cpu.prof",
                 CPUPROFILE_TIMER_SIGNAL="0x28")
    assert values(tmp_path / "cpu.prof")["inside"] == milliseconds(150)


def test_stack_of_a_signal(tmp_path):
    assert ours(tmp_path, "cpu_profiler", "stack_of_signal").stdout == "found = 1\n"


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize("source, scenario", [
    ("heap", "sizes"), ("heap", "properties"), ("heap", "hooks"),
    ("extension", "members"), ("extension", "operators"), ("extension", "stacks")])
def test_same_answers(real, tmp_path, source, scenario, build):
    side_by_side(real, tmp_path, f"{source}_{build}", scenario)


@pytest.mark.parametrize("build", BUILDS)
def test_dumps(real, tmp_path, build):
    for directory in [tmp_path, side_by_side(real, tmp_path, f"heap_{build}", "dumps")]:
        assert values(directory / "first.0001.heap")["keep_first"] == 10_000
        second = values(directory / "second.0002.heap")
        assert second["keep_second"] == 700
        assert "keep_first" not in second


@pytest.mark.parametrize("name", ["pprof", "google-pprof"])
def test_the_script_by_its_names(real, name):
    command = ["--text", "--show_bytes", program("dropin_heap_tcmalloc"),
               real("heap", "dumps")[1] / "first.0001.heap"]
    row = r" 10000 +100.0% +100.0% +10000 +100.0% keep_first\n"
    assert re.search(row, run("google-pprof", *command).stdout)
    assert re.search(row, run(COMPAT / name, *command).stdout)


@pytest.mark.parametrize("build", BUILDS)
def test_heap_sample(real, tmp_path, build):
    real_directory = side_by_side(real, tmp_path, f"extension_{build}", "heap_sample",
                                  TCMALLOC_SAMPLE_PARAMETER=16384)
    for directory in [tmp_path, real_directory]:
        assert values(directory / "sample")["hoard"] == pytest.approx(32 * MIB, rel=0.15)
        assert values(directory / "growth")["hoard"] >= 14 * MIB
    # The first 17 MiB were an earlier block's. gperftools asks the system for more than it needs.
    assert values(tmp_path / "growth")["hoard"] <= 18 * MIB


def test_heap_sample_after_the_profiler_and_without_sampling(tmp_path):
    ours(tmp_path, "extension_tcmalloc", "heap_sample", "between", TCMALLOC_SAMPLE_PARAMETER=16384)
    assert values(tmp_path / "sample")["hoard"] == pytest.approx(32 * MIB, rel=0.15)
    ours(tmp_path, "extension_tcmalloc", "heap_sample")
    assert "TCMALLOC_SAMPLE_PARAMETER" in (tmp_path / "sample").read_text()
    assert report("top", tmp_path / "sample")["total"] == 0


def test_heap_limit(tmp_path):
    ours(tmp_path, "heap_tcmalloc", "limit", TCMALLOC_HEAP_LIMIT_MB=32)


@pytest.mark.parametrize("variable, value, least, most", [
    ("TCMALLOC_RELEASE_RATE", "1.5", 1, 64),
    ("TCMALLOC_RELEASE_RATE", "0", 128, 132),
    ("TCMALLOC_DISABLE_MEMORY_RELEASE", "true", 128, 132),
    ("TCMALLOC_AGGRESSIVE_DECOMMIT", "t", 0, 0)])
def test_what_stays_resident(tmp_path, variable, value, least, most):
    result = ours(tmp_path, "heap_tcmalloc", "retained", 128, **{variable: value},
                  TCMALLOC_MAX_TOTAL_THREAD_CACHE_BYTES=123456)
    retained, budget = map(int, result.stdout.split())
    assert least <= retained <= most
    assert (budget, result.stderr) == (123456, "")


def test_statistics_at_exit(real, tmp_path):
    def table(text):
        return {meaning: int(count) for count, meaning in
                re.findall(r"^MALLOC: [ +=] +(\d+) \( *\d+\.\d MiB\) (.*)", text, re.M)}

    theirs = table(real("heap", "dumps", MALLOCSTATS="")[0].stderr)
    text = ours(tmp_path, "heap_tcmalloc", "dumps", MALLOCSTATS="").stderr
    assert list(table(text)) == list(theirs) != []
    *parts, actual, released, virtual = table(text).values()
    assert (sum(parts), actual + released) == (actual, virtual)
    assert "\nclass " not in text
    text = ours(tmp_path, "heap_tcmalloc", "dumps", MALLOCSTATS="2").stderr
    assert re.search(r"\[ +1024 bytes \] : +10240 bytes in use", text)


@pytest.mark.parametrize("build", ["tcmalloc", "static"])
@pytest.mark.parametrize("variable, from_malloc", [("HEAP_PROFILE_MMAP", 10_000),
                                                   ("HEAP_PROFILE_ONLY_MMAP", None)])
def test_mappings(tmp_path, build, variable, from_malloc):
    result = ours(tmp_path, f"heap_{build}", "mappings", HEAPPROFILE="heap",
                  HEAP_PROFILE_MMAP_LOG=1, **{variable: 1})
    (dump,) = dumps(tmp_path / "heap")
    live = values(dump)
    assert [live.get(name) for name in ["map_pages", "map_over", "remap", "move_break",
                                        "keep_first"]] == [70 * PAGE, 15 * PAGE, 7 * PAGE, 2000,
                                                           from_malloc]
    assert values(dump, "--value", "inuse_objects")["map_pages"] == 1
    assert values(dump, "--value", "alloc_objects")["map_pages"] == 2
    assert len(re.findall(r"^(?:mmap|munmap|mremap|sbrk)\(", result.stderr, re.M)) == 8


def test_mappings_are_left_out_by_default(tmp_path):
    ours(tmp_path, "heap_tcmalloc", "mappings", HEAPPROFILE="heap")
    assert "map_pages" not in values(tmp_path / "heap.0001.heap", "--value", "alloc_space")


def test_random_mappings(tmp_path):
    result = ours(tmp_path, "heap_tcmalloc", "random_mappings", HEAPPROFILE="heap",
                  HEAP_PROFILE_MMAP=1)
    live = values(dumps(tmp_path / "heap")[-1])
    assert f"{live['map_pages']} {live['map_over']}\n" == result.stdout


def test_a_leak_check_does_not_pass_in_silence(tmp_path):
    assert "HEAPCHECK is ignored" in ours(tmp_path, "heap_tcmalloc", "sizes",
                                          HEAPCHECK="normal").stderr


def test_the_leak_checker_is_inactive(tmp_path):
    expected = run(program("dropin_leak_checker")).stdout
    assert expected.startswith("active 0\n")
    result = ours(tmp_path, "leak_checker", "counts", LD_BIND_NOW=1)
    assert result.stdout == expected.replace("cleaned up", "leaked 0 0\ncleaned up") != expected
