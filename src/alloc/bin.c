#include "alloc/bin.h"

#include "alloc/guard.h"
#include "alloc/metadata.h"
#include "alloc/shelf.h"
#include "alloc/tuning.h"
#include "base/clock.h"

#include <string.h>

// A bin may always hold this much. Growth beyond it comes out of the budget that threads share.
#define BASE_BYTES (16 * HH_KIB)
// A bin that only fills or only empties grows this far, to make batches that pay for the lock.
#define BATCH_BYTES (128 * HH_KIB)
// A bin that does both grows this far, to ride out the swings.
#define SWING_BYTES (4 * HH_MIB)
// Each cached block can keep a page resident. While pages are emptying, a bin holds only this many.
#define PINNED_PAGES 4
// A bin of blocks above the base holds one all the same. Together such bins hold this much, or one
// block, unless their thread would have to open them this often in a span of time.
#define BUFFER_BYTES (128 * HH_KIB)
#define BUSY_OPENINGS 200
#define SPAN (100 * HH_MILLISECOND)
#define SPANS_PER_HALVING 5

static _Atomic size_t budget_used;

static size_t block_size(size_t bin) {
    return hh_classes.size[bin % HH_CLASS_COUNT];
}

static size_t capacity_for(size_t bytes, size_t bin) {
    return HH_MIN(HH_MAX(bytes / block_size(bin), 1), HH_BIN_MAX);
}

static size_t base_capacity(size_t bin) {
    return HH_MIN(capacity_for(BASE_BYTES, bin), HH_BIN_MAX / 8);
}

static size_t cost(size_t capacity, size_t bin) {
    return (capacity - HH_MIN(capacity, base_capacity(bin))) * block_size(bin);
}

static size_t held(const struct hh_cache *cache, size_t bin) {
    return (size_t)(HH_LOAD(cache->top[bin]) - HH_LOAD(cache->bins[bin].bottom));
}

static size_t stack_bytes(size_t slots) {
    return (HH_BIN_FLOOR + slots) * sizeof(void *);
}

static bool enlarge_stack(struct hh_cache *cache, size_t bin, size_t slots) {
    struct hh_bin *state = &cache->bins[bin];
    void **floor = hh_metadata_new(stack_bytes(slots));
    if (!floor)
        return false;
    void **old_floor = HH_LOAD(state->bottom) - HH_BIN_FLOOR;
    size_t count = held(cache, bin), old_slots = state->slots;
    memcpy(floor, old_floor, stack_bytes(count));
    HH_STORE(state->bottom, floor + HH_BIN_FLOOR);
    HH_STORE(cache->top[bin], floor + HH_BIN_FLOOR + count);
    state->slots = (uint16_t)slots;
    if (old_slots)
        hh_metadata_delete(old_floor, stack_bytes(old_slots));
    return true;
}

// Does nothing if the budget or memory forbids it. The bin holds no more than `capacity`.
static void resize(struct hh_cache *cache, size_t bin, size_t capacity) {
    struct hh_bin *state = &cache->bins[bin];
    size_t before = cost(state->capacity, bin), after = cost(capacity, bin);
    if (after > before && HH_LOAD(budget_used) + after - before > HH_LOAD(hh_tuning.cache_budget))
        return;
    if (capacity > state->slots && !enlarge_stack(cache, bin, capacity))
        return;
    if (after != before)
        HH_ADD(budget_used, after - before);
    state->capacity = (uint16_t)capacity;
    cache->limit[bin] = HH_LOAD(state->bottom) + capacity;
}

// Gives back all but the newest `kept` blocks. The result is that of hh_shelves_put.
static size_t flush(struct hh_cache *cache, size_t bin, size_t kept) {
    void **bottom = HH_LOAD(cache->bins[bin].bottom);
    size_t count = held(cache, bin) - kept;
    // First, in case a bad pointer ends the program and its handler allocates.
    HH_STORE(cache->top[bin], bottom);
    size_t nearly_empty = hh_shelves_put(bottom, count);
    memmove(bottom, bottom + count, kept * sizeof *bottom);
    HH_STORE(cache->top[bin], bottom + kept);
    return nearly_empty;
}

// Else every bin would in time reach the size of its worst swing, and keep its share of the budget
// when the program has moved on to other sizes. One that needs its room has it back in a few
// misses.
static HH_NOINLINE void halve_grown_bins(struct hh_cache *cache) {
    for (size_t bin = 0; bin < HH_BIN_COUNT; bin++) {
        size_t capacity = cache->bins[bin].capacity;
        if (!capacity || !cost(capacity, bin))
            continue;
        capacity = HH_MAX(capacity / 2, base_capacity(bin));
        flush(cache, bin, HH_MIN(held(cache, bin), capacity));
        resize(cache, bin, capacity);
    }
}

// Time passes for a cache only when it misses.
static void keep_time(struct hh_cache *cache) {
    uint64_t span = hh_clock(CLOCK_MONOTONIC_COARSE) / SPAN;
    if (span == cache->span)
        return;
    if (span / SPANS_PER_HALVING != cache->span / SPANS_PER_HALVING)
        halve_grown_bins(cache);
    cache->span = span;
    cache->openings = 0;
}

// Else a thread that once grew a buffer would keep one of every size for as long as it idles.
static void close_other_buffers(struct hh_cache *cache, size_t opened) {
    size_t bytes = block_size(opened);
    for (size_t size_class = hh_class_of(BASE_BYTES) + 1; size_class < HH_CLASS_COUNT;
         size_class++) {
        for (size_t bin = size_class; bin < HH_BIN_COUNT; bin += HH_CLASS_COUNT) {
            if (cache->bins[bin].capacity == 1 && (bytes += block_size(bin)) > BUFFER_BYTES)
                hh_bin_reset(cache, bin);
        }
    }
}

static void grow(struct hh_cache *cache, size_t bin, size_t most_bytes) {
    size_t capacity = cache->bins[bin].capacity;
    if (!capacity && block_size(bin) > BASE_BYTES && ++cache->openings <= BUSY_OPENINGS)
        close_other_buffers(cache, bin);
    if (capacity && (capacity == HH_BIN_MAX || (capacity + 1) * block_size(bin) > most_bytes))
        return;
    size_t step = HH_MIN(capacity + HH_BIN_FLOOR, capacity_for(BATCH_BYTES, bin));
    resize(cache, bin,
           capacity ? HH_MIN(capacity + step, capacity_for(most_bytes, bin)) : base_capacity(bin));
}

// Makes the shelf if there is none. NULL without memory.
static struct hh_shelf *shelf_at(struct hh_shelf **place, size_t bin) {
    hh_enter(&hh_caches_lock);
    if (!*place)
        *place = hh_shelf_new(bin % HH_CLASS_COUNT, bin >= HH_CLASS_COUNT);
    struct hh_shelf *shelf = *place;
    hh_leave(&hh_caches_lock);
    return shelf;
}

static bool fill(struct hh_cache *cache, size_t bin, struct hh_shelf *shelf, size_t wanted) {
    void **bottom = HH_LOAD(cache->bins[bin].bottom);
    size_t taken = hh_shelf_take(shelf, bottom, wanted);
    if (!taken)
        taken = hh_shelf_borrow(shelf, bottom, wanted);
    if (!taken)
        taken = hh_shelf_take_fresh(shelf, bottom, wanted);
    HH_STORE(cache->top[bin], bottom + taken);
    return taken > 0;
}

bool hh_bin_refill_from_common(struct hh_cache *cache, size_t bin) {
    static struct hh_shelf *common[HH_BIN_COUNT];
    if (!cache->bins[bin].capacity)
        grow(cache, bin, BASE_BYTES);
    struct hh_shelf *shelf = cache->bins[bin].capacity ? shelf_at(&common[bin], bin) : NULL;
    return shelf && fill(cache, bin, shelf, 1);
}

bool hh_bin_refill(struct hh_cache *cache, size_t bin) {
    keep_time(cache);
    struct hh_bin *state = &cache->bins[bin];
    bool swinging = state->last_miss == HH_WAS_FULL, draining = state->last_miss == HH_WAS_EMPTY;
    state->last_miss = HH_WAS_EMPTY;
    grow(cache, bin, swinging ? SWING_BYTES : BATCH_BYTES);
    if (!state->capacity || (!state->shelf && !shelf_at(&state->shelf, bin)))
        return false;
    return fill(cache, bin, state->shelf, state->capacity - state->capacity / (draining ? 4 : 2));
}

bool hh_bin_make_room(struct hh_cache *cache, size_t bin) {
    keep_time(cache);
    struct hh_bin *state = &cache->bins[bin];
    bool swinging = state->last_miss != HH_WAS_FULL;
    state->last_miss = HH_WAS_FULL;
    size_t count = state->capacity;
    if (swinging || !count) {
        grow(cache, bin, SWING_BYTES);
        if (count && state->capacity == count)
            flush(cache, bin, count / 2);
        return state->capacity > 0;
    }
    size_t nearly_empty = flush(cache, bin, 0);
    if (nearly_empty > 2 * PINNED_PAGES)
        resize(cache, bin, PINNED_PAGES);
    else if (nearly_empty * 4 < count)
        grow(cache, bin, BATCH_BYTES);
    return true;
}

void hh_bin_reset(struct hh_cache *cache, size_t bin) {
    flush(cache, bin, 0);
    resize(cache, bin, 0);
    cache->bins[bin].last_miss = HH_WAS_UNUSED;
}

bool hh_bin_is_modest(const struct hh_cache *cache, size_t bin) {
    return block_size(bin) <= HH_SMALL_MAX && !cost(cache->bins[bin].capacity, bin);
}
