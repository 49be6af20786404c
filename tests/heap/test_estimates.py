"""As the tool reports them, estimates are unbiased and 95% intervals cover the truth."""

import math
import signal
import statistics

import pytest
from harness import dumps, preloaded, program, report

PATTERNS = ["mixed", "periodic", "realloc", "aligned", "threads"]
COLUMNS = ["inuse_objects", "inuse_space", "alloc_objects", "alloc_space"]
COPIES = 32


def trials(directory, sample, steps, seeds, columns):
    """Maps (pattern, report, column) to the truth and a list of (estimate, error)."""
    found = {}
    for seed in seeds:
        prefix = directory / f"seed{seed}"
        env = {
            "HEAPPROFILE": prefix,
            "HEAPPROFILESIGNAL": int(signal.SIGUSR1),
            "HOTHEAP_SEED": seed,
            "HOTHEAP_SAMPLE": sample,
            "HEAP_PROFILE_INUSE_INTERVAL": 0,
            "HEAP_PROFILE_ALLOCATION_INTERVAL": 0,
        }
        lines = preloaded(program("heap_patterns"), steps, env=env).stdout.splitlines()
        truths = [dict(zip(COLUMNS, map(int, line.split()))) for line in lines]
        old, new = dumps(prefix)[:2]
        for column in columns:
            for kind, files in ("top", [new]), ("diff", [old, new]):
                # With the helpers hidden, each copy's function is the leaf of its stacks.
                rows = report(kind, "--value", column, "--prune-from", "^site_", *files)["rows"]
                for number, pattern in enumerate(PATTERNS):
                    truth = truths[len(PATTERNS) + number][column]
                    truth -= truths[number][column] if kind == "diff" else 0
                    sites = [row for row in rows if row["name"].startswith(f"site_{number}_")]
                    estimates = [(row["flat"], row["error"]) for row in sites]
                    estimates += [(0, 0)] * (COPIES - len(sites))
                    found.setdefault((pattern, kind, column), (truth, []))[1].extend(estimates)
    return found


def check_unbiased(found, deviations):
    for key, (truth, estimates) in found.items():
        values = [value for value, _ in estimates]
        standard_error = statistics.stdev(values) / math.sqrt(len(values))
        assert abs(statistics.mean(values) - truth) < deviations * standard_error, key


def coverage(found, wanted):
    covered = [
        abs(value - truth) <= error
        for key, (truth, estimates) in found.items()
        if wanted(*key)
        for value, error in estimates
    ]
    return statistics.mean(covered)


@pytest.fixture(scope="module")
def fixed_interval(tmp_path_factory):
    return trials(tmp_path_factory.mktemp("fixed"), "2k", 1000, range(1, 13), COLUMNS)


def test_estimates_are_unbiased(fixed_interval):
    check_unbiased(fixed_interval, 4.5)


@pytest.mark.parametrize("kind", ["top", "diff"])
def test_intervals_cover_the_truth_95_times_in_100(fixed_interval, kind):
    assert 0.935 < coverage(fixed_interval, lambda _, k, __: k == kind) < 0.965
    for pattern in PATTERNS:
        assert 0.90 < coverage(fixed_interval, lambda p, k, _: (p, k) == (pattern, kind)) < 0.985


def test_auto_stays_unbiased_while_it_thins_out(tmp_path):
    # Its pace follows the clock, so no seed repeats it, and the bounds are wider.
    found = trials(tmp_path, "auto", 12000, range(1, 4), ["inuse_space", "alloc_space"])
    check_unbiased(found, 6)
    assert 0.86 < coverage(found, lambda _, __, column: column == "alloc_space") < 0.99
