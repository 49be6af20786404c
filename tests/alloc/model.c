// Seeded random operations on several threads, checked against a model of what each block holds.
#include "alloc/fast.h"
#include "alloc/observer.h"
#include "alloc/statistics.h"
#include "base/random.h"
#include "invariants.h"
#include "scenario.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { THREADS = 4, ROUNDS = 4, STEPS = 15000, SLOTS = 3000, CHECKED_BYTES = 192 };

// Threads share the slots, so blocks are often resized or freed by another than allocated them.
struct slot {
    pthread_mutex_t mutex;
    unsigned char *block;
    size_t size;
    unsigned char fill;
};

static struct slot slots[SLOTS];

// A note is the size that was asked for, so those still out must add up to the live sampled bytes.
static _Atomic uint64_t notes_out, notes_made, rises;

static int64_t draw_gap(struct hh_thread *thread) {
    return 1000 + 3000 * (thread->index % THREADS);
}

static hh_note record(struct hh_thread *thread, const struct hh_request *request, int64_t *gap) {
    *gap = draw_gap(thread);
    notes_made++;
    notes_out += request->size + 1;
    return request->size + 1;
}

static void forget(hh_note note) {
    notes_out -= note;
}

static void raised(struct hh_thread *thread, const struct hh_request *request, size_t bytes) {
    (void)thread, (void)request;
    rises += bytes;
}

static const struct hh_sampler sampler = {draw_gap, record, forget, raised};

static size_t random_size(uint64_t *random) {
    uint64_t kind = hh_random(random) % 2000;
    unsigned bits = kind < 1600 ? 8 : kind < 1920 ? 13 : kind < 1988 ? 18 : kind < 1999 ? 21 : 26;
    return hh_random(random) % ((size_t)1 << bits);
}

// Both ends of a block, and bytes between them: close enough, in most, for it to count as filled.
static size_t next_offset(size_t offset, size_t size) {
    size_t stride = size % 16 && size <= 2 * HH_MIB ? 4 * HH_KIB : HH_SLICE;
    return offset < CHECKED_BYTES || offset + CHECKED_BYTES >= size
               ? offset + 1
               : HH_MIN((offset | (stride - 1)) + 1, size - CHECKED_BYTES);
}

static void check_contents(const unsigned char *block, size_t size, size_t kept, int fill) {
    for (size_t offset = 0; offset < kept; offset = next_offset(offset, size))
        CHECK(block[offset] == fill);
}

static void adopt(struct slot *slot, unsigned char *block, size_t size, uint64_t *random) {
    CHECK(block && (uintptr_t)block % HH_MIN_ALIGNMENT == 0 && hh_usable_size(block) >= size);
    slot->block = block;
    slot->size = size;
    slot->fill = (unsigned char)(hh_random(random) | 1);
    for (size_t offset = 0; offset < size; offset = next_offset(offset, size))
        block[offset] = slot->fill;
}

static void allocate(struct slot *slot, uint64_t *random) {
    struct hh_request request = {.size = random_size(random), .zeroed = hh_random(random) % 8 == 0};
    request.alignment = (size_t)1 << (hh_random(random) % 16 ? 0 : hh_random(random) % 23);
    void *block;
    if (request.zeroed || !hh_fast_allocate_aligned(request.size, request.alignment, &block))
        block = hh_allocate(&request);
    CHECK((uintptr_t)block % request.alignment == 0);
    size_t line = HH_MAX(request.alignment, HH_CACHE_LINE);
    CHECK(hh_usable_size(block) == hh_usable_size_for(request.size, request.alignment) ||
          hh_usable_size(block) == hh_usable_size_for(request.size, line)); // on a young thread
    if (request.zeroed)
        check_contents(block, request.size, request.size, 0);
    adopt(slot, block, request.size, random);
}

static void resize(struct slot *slot, uint64_t *random) {
    size_t size = 1 + (hh_random(random) % 2 ? random_size(random) : slot->size + slot->size / 4);
    unsigned char *block = hh_reallocate(slot->block, &(struct hh_request){.size = size});
    check_contents(block, slot->size, HH_MIN(size, slot->size), slot->fill);
    adopt(slot, block, size, random);
}

static void release(struct slot *slot) {
    check_contents(slot->block, slot->size, slot->size, slot->fill);
    CHECK(hh_fast_release(slot->block) || hh_release(slot->block, NULL));
    slot->block = NULL;
}

static void *work(void *seed) {
    uint64_t random = (uintptr_t)seed;
    for (int step = 0; step < STEPS; step++) {
        struct slot *slot = &slots[hh_random(&random) % SLOTS];
        pthread_mutex_lock(&slot->mutex);
        if (!slot->block)
            allocate(slot, &random);
        else if (hh_random(&random) % 4 == 0)
            resize(slot, &random);
        else
            release(slot);
        pthread_mutex_unlock(&slot->mutex);
        uint64_t event = hh_random(&random) % 4000;
        if (event == 0)
            hh_trim();
        else if (event < 4)
            hh_set_sampler(event == 1 ? NULL : &sampler);
        else if (event < 8)
            CHECK(hh_alloc_statistics().mapped > 0);
    }
    return NULL;
}

static int by_address(const void *a, const void *b) {
    uintptr_t left = (uintptr_t)((const struct slot *)a)->block;
    uintptr_t right = (uintptr_t)((const struct slot *)b)->block;
    return (left > right) - (left < right);
}

static void check_against_the_model(void) {
    static struct slot sorted[SLOTS];
    memcpy(sorted, slots, sizeof slots);
    qsort(sorted, SLOTS, sizeof *sorted, by_address);
    size_t usable = 0, noted = 0;
    uintptr_t end = 0;
    for (struct slot *slot = sorted; slot < sorted + SLOTS; slot++) {
        if (!slot->block)
            continue;
        assert_true((uintptr_t)slot->block >= end);
        end = (uintptr_t)slot->block + hh_usable_size(slot->block);
        usable += hh_usable_size(slot->block);
        struct hh_page *page = hh_page_of(slot->block);
        hh_note note = page->has_notes ? *hh_page_note(page, hh_page_index(page, slot->block)) : 0;
        assert_true(!note || note == slot->size + 1);
        noted += note;
    }
    assert_int_equal(hh_alloc_statistics().in_use, usable);
    assert_int_equal(notes_out, noted);
}

static void random_operations_keep_the_model(void **state) {
    (void)state;
    hh_caches_init(); // as the library's constructor does, before there are threads
    for (int i = 0; i < SLOTS; i++)
        pthread_mutex_init(&slots[i].mutex, NULL);
    for (uintptr_t round = 0; round < ROUNDS; round++) {
        pthread_t threads[THREADS];
        for (uintptr_t i = 1; i < THREADS; i++)
            pthread_create(&threads[i], NULL, work, (void *)(round * THREADS + i));
        work((void *)(round * THREADS));
        for (int i = 1; i < THREADS; i++)
            pthread_join(threads[i], NULL);
        check_invariants();
        check_against_the_model();
    }
    assert_true(notes_made > 1000 && rises >= HH_MIB);
    for (int i = 0; i < SLOTS; i++) {
        if (slots[i].block)
            release(&slots[i]);
    }
    hh_trim();
    check_invariants();
    assert_int_equal(notes_out, 0);
    assert_int_equal(hh_alloc_statistics().store_clean, hh_alloc_statistics().mapped);
    assert_int_equal(hh_alloc_resident_bytes(), 0);
}

enum { PRODUCERS = 24, PRODUCED = 500 };

static void *produced[PRODUCED][PRODUCERS];
static pthread_barrier_t all_produced;

static void *produce(void *index) {
    for (int i = 0; i < PRODUCED; i++)
        produced[i][(uintptr_t)index] = hh_allocate(&(struct hh_request){.size = 32});
    // No thread may end and leave its shelves to the next.
    pthread_barrier_wait(&all_produced);
    return NULL;
}

static void a_batch_from_many_shelves_all_goes_back(void **state) {
    (void)state;
    pthread_t threads[PRODUCERS];
    pthread_barrier_init(&all_produced, NULL, PRODUCERS);
    for (uintptr_t i = 0; i < PRODUCERS; i++)
        pthread_create(&threads[i], NULL, produce, (void *)i);
    for (int i = 0; i < PRODUCERS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < PRODUCED * PRODUCERS; i++)
        hh_release(produced[i / PRODUCERS][i % PRODUCERS], NULL);
    hh_trim();
    check_invariants();
    assert_int_equal(hh_alloc_statistics().store_clean, hh_alloc_statistics().mapped);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_operations_keep_the_model),
                                       cmocka_unit_test(a_batch_from_many_shelves_all_goes_back)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
