import resource

import pytest
from harness import preloaded, program

MIB = 1024  # the programs print KiB


def figures(scenario, env, **options):
    lines = preloaded(program("alloc_memory"), scenario, env=env, **options).stdout.splitlines()
    return {name: int(value) for name, value in map(str.split, lines)}


def test_a_burst_freed_in_random_order_goes_back_without_a_call(profiling):
    found = figures("burst", profiling)
    assert found["idle"] < 64 * MIB
    assert found["trimmed"] < 16 * MIB


def test_trim_releases_the_memory_between_live_blocks(profiling):
    assert figures("trim_between_survivors", profiling)["trimmed"] < 12 * MIB


def test_memory_freed_by_others_is_reused_while_its_owner_sleeps(profiling):
    assert figures("owner_sleeps", profiling)["growth"] < 10 * MIB


def test_threads_that_allocate_after_their_destructors_leave_nothing(profiling):
    assert figures("late_destructors", profiling)["growth"] < 1 * MIB


def test_untouched_pages_stay_unbacked(profiling):
    assert figures("sparse_blocks", profiling)["growth"] < 8 * MIB
    assert figures("reused_sparse_blocks", profiling)["growth"] < 8 * MIB


def test_trim_empties_the_caches_that_ended_threads_left(profiling):
    found = figures("ended_threads", profiling)
    assert 0 < found["left"] < MIB and found["trimmed"] == 0


def test_fragmentation_does_not_split_mappings(profiling):
    assert figures("mappings", profiling)["mappings"] < 120


@pytest.mark.parametrize("limit", [resource.RLIMIT_AS, resource.RLIMIT_DATA])
def test_exhaustion_returns_null_and_is_recoverable(limit, profiling):
    def restrict():
        resource.setrlimit(limit, (128 << 20, 128 << 20))

    found = figures("exhaustion", profiling, preexec_fn=restrict)
    assert min(found[size] for size in ("small", "vast", "large", "again")) >= 80 * MIB, found
