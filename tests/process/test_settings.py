"""Variables are read as users type them, and a bad one costs one line."""

import pytest

from process.stage import comment, complaints


@pytest.mark.parametrize(
    "typed, understood",
    [
        ("EXACT", "exact"),
        (" auto\r", "auto"),
        ("", "auto"),
        ("4096", "4096"),
        ("256k", "262144"),
        ("256 KiB", "262144"),
        ("1.5M", "1572864"),
        ("2gb", "2147483648"),
    ],
)
def test_sizes_and_words(plain_stage, typed, understood):
    assert not complaints(plain_stage.act("", HOTHEAP_SAMPLE=typed))
    assert comment(plain_stage.dumps()[0], "sample") == understood


@pytest.mark.parametrize(
    "typed, understood", [("20ms", "20 ms"), ("0.03", "30 ms"), ("0.001m", "60 ms"), ("1", "1 sec")]
)
def test_times(plain_stage, typed, understood):
    plain_stage.act(f"await {plain_stage.heap}.0001.heap", HEAP_PROFILE_TIME_INTERVAL=typed)
    assert comment(plain_stage.dumps()[0], "reason") == f"{understood} since the last dump"


@pytest.mark.parametrize("typed", ["12", "0xc", "USR2", "sigusr2"])
def test_signals(plain_stage, typed):
    plain_stage.act("raise 12", HEAPPROFILESIGNAL=typed)
    assert len(plain_stage.dumps()) == 2


@pytest.mark.parametrize("typed, period", [("250", 4000), ("9000", 250), ("fast", 10000)])
def test_frequency(plain_stage, typed, period):
    plain_stage.act("", CPUPROFILE_FREQUENCY=typed)
    assert memoryview(plain_stage.cpu.read_bytes()[:40]).cast("Q")[3] == period


@pytest.mark.parametrize(
    "name, script, count",
    [("ALLOCATION", "churn 35", 3), ("DEALLOCATION", "churn 35", 3), ("INUSE", "hold 35", 3)],
)
def test_byte_intervals_take_units(stage, name, script, count):
    stage.act(script, **{f"HEAP_PROFILE_{name}_INTERVAL": "10M"})
    assert len(stage.dumps()) == count + 1


@pytest.mark.parametrize(
    "name, value, default",
    [
        ("HOTHEAP_SAMPLE", "0", "auto"),
        ("HOTHEAP_SAMPLE", "1.5", "auto"),
        ("HOTHEAP_SAMPLE", "12 potatoes", "auto"),
        ("HOTHEAP_SAMPLE", "9" * 30, "auto"),
        ("HOTHEAP_SAMPLE", "99999999999G", "auto"),
        ("HOTHEAP_SAMPLE", "two\nlines" * 100, "auto"),
        ("HOTHEAP_DEPTH", "4097", "256"),
        ("HOTHEAP_DEPTH", "-1", "256"),
        ("HOTHEAP_KEEP", "0", "no limit"),
        ("HOTHEAP_COMPRESS", "gzip", "none"),
        ("HOTHEAP_CHILDREN", "maybe", "1"),
        ("HOTHEAP_UNWINDER", "magic", "builtin"),
        ("HEAP_PROFILE_ALLOCATION_INTERVAL", "1e9", "1G"),
        ("HEAP_PROFILE_TIME_INTERVAL", ".", "0"),
        ("HEAPPROFILESIGNAL", "9", "none"),
        ("HEAPPROFILESIGNAL", "65", "none"),
        ("CPUPROFILESIGNAL", "SIGNOPE", "none"),
        ("CPUPROFILE_FREQUENCY", "0", "100"),
        ("CPUPROFILE_TIMER_SIGNAL", "11", "SIGPROF"),
    ],
    ids=lambda value: value[:32],
)
def test_a_bad_value_gets_one_line(plain_stage, name, value, default):
    (line,) = complaints(plain_stage.act("exit 3", status=3, **{name: value}))
    assert line.startswith(f"hotheap: {name}=") and line.endswith(f"; using {default}")
    assert plain_stage.names() == ["app.0001.heap", "app.prof"]


def test_the_sampling_signal_cannot_be_a_switch(plain_stage):
    (line,) = complaints(plain_stage.act("work", CPUPROFILESIGNAL="PROF"))
    assert "cannot be the cpu profiling switch" in line
    plain_stage.assert_profiled("work")


def test_verbosity(plain_stage):
    def lines(level, **env):
        result = plain_stage.act("fork { }", PERFTOOLS_VERBOSE=level, CPUPROFILE=None, **env)
        return [line.split()[0] for line in result.stderr.splitlines()]

    assert lines(None) == ["Starting", "Dumping"]
    assert lines(0, HEAP_PROFILE_CLEANUP=1) == ["Starting", "Dumping", "Dumping"]
    assert lines(-1, HOTHEAP_DEPTH="x") == ["hotheap:"]
    assert lines(-3, HOTHEAP_DEPTH="x") == []


def test_without_names_nothing_happens(plain_stage):
    names = {"HEAPPROFILE": "", "CPUPROFILE": None, "HEAP_PROFILE_TIME_INTERVAL": 1}
    script = "single-threaded show raise 12"
    result = plain_stage.act_as_alone(script, HEAPPROFILESIGNAL=12, **names)
    assert result.stderr == "" and plain_stage.names() == []
