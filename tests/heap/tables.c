// Threads record and free each other's blocks while snapshots are taken.
#include "alloc/alloc.h"
#include "base/random.h"
#include "heap/heap.h"
#include "heap/snapshot.h"
#include "scenario.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

// More threads than have a shard to themselves.
enum { THREADS = HH_PRIVATE_SHARDS + 10, STEPS = 4000, SLOTS = 500, SIZE = 100 };

static void *_Atomic slots[SLOTS];
static pthread_barrier_t all_attached;

static HH_NOINLINE void *allocate(void) {
    return hh_allocate(&(struct hh_request){.size = SIZE, .caller = HH_CALLER()});
}

static HH_NOINLINE void *allocate_at_depth(unsigned depth) {
    void *volatile block = depth ? allocate_at_depth(depth - 1) : allocate();
    return block;
}

static void *work(void *seed) {
    uint64_t random = (uintptr_t)seed;
    hh_thread_attach();
    pthread_barrier_wait(&all_attached);
    for (int step = 0; step < STEPS; step++) {
        void *block = allocate_at_depth(hh_random(&random) % 150);
        if ((block = atomic_exchange(&slots[hh_random(&random) % SLOTS], block)))
            CHECK(hh_release(block, NULL));
    }
    return NULL;
}

static struct hh_row_snapshot run_session(uint64_t sample) {
    assert_true(hh_heap_start(sample));
    pthread_t threads[THREADS];
    pthread_barrier_init(&all_attached, NULL, THREADS);
    for (uintptr_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, (void *)i);
    uint64_t before = 0;
    for (int i = 0; i < THREADS; i++) {
        struct hh_row_snapshot total = hh_snapshot_take(false).total;
        assert_true(before <= total.allocated_bytes && total.live_bytes <= total.allocated_bytes);
        before = total.allocated_bytes;
        pthread_join(threads[i], NULL);
    }
    hh_heap_stop();
    return hh_snapshot_take(false).total;
}

static void exact_totals_hold_also_after_a_restart(void **state) {
    (void)state;
    // The second session frees the first one's blocks, which it must not count.
    for (int session = 0; session < 2; session++) {
        struct hh_row_snapshot total = run_session(HH_SAMPLE_EXACT);
        assert_int_equal(total.allocated_objects, THREADS * STEPS);
        assert_int_equal(total.allocated_bytes, THREADS * STEPS * SIZE);
        assert_int_equal(total.live_objects, SLOTS);
        assert_int_equal(total.live_bytes, SLOTS * SIZE);
    }
}

static void weights_cancel_when_all_is_freed(void **state) {
    (void)state;
    struct hh_row_snapshot total = run_session(300);
    assert_in_range(total.allocated_bytes, THREADS * STEPS * SIZE / 10 * 9,
                    THREADS * STEPS * SIZE / 10 * 11);
    for (int i = 0; i < SLOTS; i++)
        hh_release(atomic_exchange(&slots[i], NULL), NULL);
    total = hh_snapshot_take(false).total;
    assert_int_equal(total.live_bytes + total.live_objects, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(exact_totals_hold_also_after_a_restart),
                                       cmocka_unit_test(weights_cancel_when_all_is_freed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
