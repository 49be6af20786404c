#include "alloc/cache.h"

#include "alloc/bin.h"
#include "alloc/guard.h"
#include "alloc/tuning.h"
#include "base/memory.h"

// So many ended threads leave their small blocks to the next, which spares short threads from
// making and dropping a page for each class.
#define MOST_PARKED 8

// A page of its own for each class would be most of what an idle thread costs. So its first small
// blocks lie on common pages, in whole cache lines, which threads then never fight over.
#define YOUTH 64

static void *no_slots[HH_BIN_FLOOR];
#define NO_STACK (no_slots + HH_BIN_FLOOR)

struct hh_cache hh_no_cache = {.top = {[0 ... HH_CLASS_COUNT - 1] = NO_STACK}};
HH_THREAD_LOCAL struct hh_cache *_Atomic hh_fast_cache = &hh_no_cache;

struct hh_lock hh_caches_lock;
// From 1, so that a new cache is out of date. Written under the lock.
static _Atomic unsigned current_round = 1;
static unsigned parked_count;

static void clear_bin(struct hh_cache *cache, size_t bin) {
    HH_STORE(cache->bins[bin].bottom, NO_STACK);
    HH_STORE(cache->top[bin], NO_STACK);
    cache->limit[bin] = NO_STACK;
    cache->bins[bin].slots = 0;
}

void hh_cache_drain(struct hh_cache *cache) {
    for (size_t bin = 0; bin < HH_BIN_COUNT; bin++) {
        if (cache->bins[bin].capacity)
            hh_bin_reset(cache, bin);
    }
}

// With the caches' lock held. Releases, as the next thread takes no lock if it finds this done.
static void unpark(struct hh_cache *cache) {
    parked_count -= HH_LOAD(cache->parked);
    atomic_store_explicit(&cache->parked, false, memory_order_release);
}

void hh_caches_drain_parked(void) {
    hh_enter(&hh_caches_lock);
    for (struct hh_thread *thread = hh_first_thread(); thread; thread = thread->next) {
        struct hh_cache *cache = thread->parts[HH_PART_ALLOC];
        if (cache && HH_LOAD(cache->parked)) {
            hh_cache_drain(cache);
            unpark(cache);
        }
    }
    hh_leave(&hh_caches_lock);
}

static void end_thread(struct hh_thread *thread, bool vanished) {
    struct hh_cache *cache = thread->parts[HH_PART_ALLOC];
    if (cache->parked)
        return; // this thread never used it
    if (vanished) {
        // Its stacks may be in mid-change, so their blocks are lost to the child.
        for (size_t bin = 0; bin < HH_BIN_COUNT; bin++)
            clear_bin(cache, bin);
        cache->round = 0;
    } else {
        HH_STORE(hh_fast_cache, &hh_no_cache);
    }
    for (size_t bin = 0; bin < HH_BIN_COUNT; bin++) {
        if (cache->bins[bin].capacity && (vanished || !hh_bin_is_modest(cache, bin)))
            hh_bin_reset(cache, bin);
    }
    hh_enter(&hh_caches_lock);
    cache->anchor = NULL;
    bool parked = parked_count < MOST_PARKED && HH_LOAD(hh_tuning.retention) != HH_RETAIN_NONE;
    parked_count += parked;
    HH_STORE(cache->parked, parked);
    hh_leave(&hh_caches_lock);
    if (!parked)
        hh_cache_drain(cache);
}

void hh_caches_init(void) {
    hh_enter(&hh_caches_lock);
    if (!hh_classes.size[1]) {
        hh_classes_init();
        hh_page_map_init();
        hh_thread_on_end(HH_PART_ALLOC, end_thread);
    }
    hh_leave(&hh_caches_lock);
}

struct hh_cache *hh_cache_of(struct hh_thread *thread) {
    struct hh_cache *cache = HH_LOAD(thread->parts[HH_PART_ALLOC]);
    if (cache && cache->parked) {
        hh_enter(&hh_caches_lock);
        unpark(cache);
        hh_leave(&hh_caches_lock);
    }
    if (cache || !(cache = hh_permanent(sizeof *cache, HH_USE_METADATA)))
        return cache;
    hh_caches_init();
    cache->thread = thread;
    cache->youth = thread->index ? YOUTH : 0;
    cache->window = hh_window;
    for (size_t bin = 0; bin < HH_BIN_COUNT; bin++)
        clear_bin(cache, bin);
    for (size_t size_class = 1; size_class < HH_CLASS_COUNT; size_class++)
        cache->stride_reciprocal[size_class] = UINT64_MAX / hh_class_stride(size_class) + 1;
    thread->parts[HH_PART_ALLOC] = cache;
    return cache;
}

void hh_caches_recall(void) {
    hh_enter(&hh_caches_lock);
    current_round++;
    for (struct hh_thread *thread = hh_first_thread(); thread; thread = thread->next) {
        struct hh_cache *cache = thread->parts[HH_PART_ALLOC];
        if (cache && cache->anchor)
            HH_STORE(*cache->anchor, &hh_no_cache);
    }
    hh_leave(&hh_caches_lock);
}

unsigned hh_caches_round(void) {
    return current_round;
}

void hh_cache_resume(struct hh_cache *cache) {
    hh_enter(&hh_caches_lock);
    cache->anchor = &hh_fast_cache;
    if (cache->round == current_round)
        HH_STORE(hh_fast_cache, cache);
    hh_leave(&hh_caches_lock);
}

size_t hh_cache_class_bytes(const struct hh_cache *cache, size_t size_class) {
    size_t bytes = 0;
    for (size_t bin = size_class; bin < HH_BIN_COUNT; bin += HH_CLASS_COUNT) {
        uintptr_t span =
            (uintptr_t)HH_LOAD(cache->top[bin]) - (uintptr_t)HH_LOAD(cache->bins[bin].bottom);
        // The two may belong to different stacks, if the owner is moving to a larger one.
        if (span <= HH_BIN_MAX * sizeof(void *))
            bytes += span / sizeof(void *) * hh_classes.size[size_class];
    }
    return bytes;
}

size_t hh_cache_bytes(const struct hh_cache *cache) {
    size_t bytes = 0;
    for (size_t size_class = 1; size_class < HH_CLASS_COUNT; size_class++)
        bytes += hh_cache_class_bytes(cache, size_class);
    return bytes;
}
