import resource

import pytest
from harness import preloaded, program

MIB = 1024  # the programs print KiB


def figures(scenario, env, **options):
    lines = preloaded(program("alloc_memory"), scenario, env=env, **options).stdout.splitlines()
    return {name: int(value) for name, value in map(str.split, lines)}


def limited(limit):
    return lambda: resource.setrlimit(limit, (128 << 20, 128 << 20))


def test_a_burst_freed_in_random_order_goes_back_without_a_call(profiling):
    found = figures("burst", profiling)
    assert found["idle"] < 48 * MIB
    assert found["trimmed"] < 16 * MIB


def test_trim_releases_the_memory_between_live_blocks(profiling):
    assert figures("trim_between_survivors", profiling)["trimmed"] < 12 * MIB


def test_memory_freed_by_others_is_reused_while_its_owner_sleeps(profiling):
    assert figures("owner_sleeps", profiling)["growth"] < 15 * MIB  # 30 or more without reuse


def test_threads_that_allocate_after_their_destructors_leave_nothing(profiling):
    assert figures("late_destructors", profiling)["growth"] < 1 * MIB


def test_threads_whose_first_call_follows_their_destructors_leave_nothing(profiling):
    assert figures("unseen_threads", profiling)["growth"] < 1 * MIB


@pytest.mark.parametrize(
    "scenario, most",
    [("idle_after_buffers", 500), ("idle_with_many_classes", 600), ("idle_with_survivors", 1200)],
)
def test_idle_threads_hold_little(scenario, most, profiling):
    assert figures(scenario, profiling)["each"] < most


def test_a_thread_that_did_little_needs_no_pages_of_its_own():
    assert figures("idle_after_little_work", {})["each"] < 64


def test_huge_pages_are_not_spent_on_sparse_blocks(profiling):
    assert figures("sparse_among_dense", profiling)["growth"] < 40 * MIB


def test_filled_buffers_vouch_for_few_sparse_ones(profiling):
    assert max(figures("sparse_after_filled", profiling).values()) < 24 * MIB  # of 200


def test_free_does_not_look_into_the_guards_of_a_stack(profiling):
    assert figures("stacks_freed_with_their_guards", profiling) == {}


def test_untouched_pages_stay_unbacked(profiling):
    assert figures("sparse_blocks", profiling)["growth"] < 8 * MIB
    assert figures("reused_sparse_blocks", profiling)["growth"] < 8 * MIB


def test_a_cache_shrinks_when_the_program_moves_on_to_other_sizes():
    found = figures("change_of_sizes", {})
    assert found["after"] < found["before"] / 2


def test_trim_empties_the_caches_that_ended_threads_left(profiling):
    found = figures("ended_threads", profiling)
    assert 0 < found["left"] < MIB and found["trimmed"] == 0


def test_fragmentation_does_not_split_mappings(profiling):
    assert figures("mappings", profiling)["mappings"] < 120


@pytest.mark.parametrize("limit", [resource.RLIMIT_AS, resource.RLIMIT_DATA])
def test_exhaustion_returns_null_and_is_recoverable(limit, profiling):
    found = figures("exhaustion", profiling, preexec_fn=limited(limit))
    assert min(found[size] for size in ("small", "vast", "large", "again")) >= 80 * MIB, found


def test_realloc_needs_room_only_for_the_growth_and_can_always_shrink(profiling):
    found = figures("resizing_at_the_limit", profiling, preexec_fn=limited(resource.RLIMIT_AS))
    assert found["reached"] >= 80 * MIB
