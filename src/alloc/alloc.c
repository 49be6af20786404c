#include "alloc/alloc.h"

#include "alloc/bin.h"
#include "alloc/fast.h"
#include "alloc/filling.h"
#include "alloc/high_water.h"
#include "alloc/large.h"
#include "alloc/misuse.h"
#include "alloc/observer.h"
#include "alloc/shelf.h"
#include "alloc/store.h"

#include <string.h>

#define NEVER INT64_MAX
#define FREES_BEFORE_ATTACHING 10000

static const struct hh_sampler *_Atomic sampler;
static const struct hh_watcher *_Atomic watcher;
static void (*_Atomic forget_note)(hh_note);

void hh_set_sampler(const struct hh_sampler *chosen) {
    if (chosen)
        forget_note = chosen->forget;
    sampler = chosen;
    hh_caches_recall();
}

void hh_set_watcher(const struct hh_watcher *chosen) {
    watcher = chosen;
    hh_caches_recall();
}

static void draw_gap(struct hh_cache *cache) {
    const struct hh_sampler *current = sampler;
    cache->countdown = current ? current->draw_gap(cache->thread) : NEVER;
}

static struct hh_cache *updated_cache_of(struct hh_thread *thread) {
    struct hh_cache *cache = thread ? hh_cache_of(thread) : NULL;
    unsigned round = hh_caches_round();
    if (cache && cache->round != round) {
        cache->round = round;
        draw_gap(cache);
    }
    return cache;
}

// NULL for a thread that has ended.
static HH_NOINLINE struct hh_cache *find_own_cache(void) {
    struct hh_cache *cache = updated_cache_of(hh_thread_attach());
    if (cache && !watcher)
        hh_cache_resume(cache);
    return cache;
}

HH_INLINE struct hh_cache *own_cache(void) {
    struct hh_cache *cache = HH_LOAD(hh_fast_cache);
    return HH_LIKELY(cache != &hh_no_cache) ? cache : find_own_cache();
}

// A negative countdown means that the fast path has counted this request already.
HH_INLINE bool sample_is_due(struct hh_cache *cache, size_t size) {
    return cache->countdown < 0 || !hh_count_down(cache, HH_MIN(HH_MAX(size, 1), (size_t)NEVER));
}

HH_INLINE hh_note record(struct hh_cache *cache, const struct hh_request *request) {
    const struct hh_sampler *current = sampler;
    int64_t gap = cache->countdown = NEVER;
    hh_note note = current ? current->record(cache->thread, request, &gap) : 0;
    cache->countdown = gap;
    return note;
}

static HH_NOINLINE void report_rise(struct hh_cache *cache, const struct hh_request *request) {
    const struct hh_sampler *current = sampler;
    size_t bytes = hh_high_water_rise;
    int64_t gap = cache->countdown;
    hh_high_water_rise = 0;
    cache->countdown = NEVER;
    if (current)
        current->raised(cache->thread, request, bytes);
    cache->countdown = gap;
}

HH_INLINE void forget(hh_note *note) {
    hh_note old = *note;
    *note = 0;
    if (old)
        HH_LOAD(forget_note)(old);
}

// The note of a valid block, or NULL if its page keeps none.
HH_INLINE hh_note *checked_note(struct hh_page *page, const void *block) {
    size_t index = hh_page_index(page, block);
    if (HH_UNLIKELY(index >= page->capacity))
        hh_invalid_pointer(block);
    return hh_page_note(page, index);
}

HH_INLINE void *take_block(struct hh_cache *cache, const struct hh_request *request, size_t size,
                           bool sampled) {
    bool young = HH_UNLIKELY(cache->youth) && size <= HH_SMALL_MAX;
    cache->youth -= young;
    size_t least_alignment = young ? HH_CACHE_LINE : 1;
    size_t size_class = hh_class_of_aligned(size, HH_MAX(request->alignment, least_alignment));
    if (HH_UNLIKELY(!size_class)) {
        struct hh_page *page = hh_large_new(size, request->alignment, request->zeroed);
        if (page)
            page->requested = request->size;
        return page ? page->blocks : NULL;
    }
    size_t bin = size_class + (sampled ? HH_CLASS_COUNT : 0);
    if (!HH_LOAD(cache->top[bin])[-1] &&
        !(young ? hh_bin_refill_from_common(cache, bin) : hh_bin_refill(cache, bin)))
        return NULL;
    void **top = HH_LOAD(cache->top[bin]) - 1;
    HH_STORE(cache->top[bin], top);
    return request->zeroed ? memset(*top, 0, size) : *top;
}

// The memory that is missing may be sitting in caches.
static HH_COLD void *take_block_again(struct hh_cache *cache, const struct hh_request *request,
                                      bool sampled) {
    hh_cache_drain(cache);
    hh_caches_drain_parked();
    void *block = take_block(cache, request, HH_MAX(request->size, 1), sampled);
    if (!block)
        draw_gap(cache);
    return block;
}

// `room` is at least the size, and not 0.
HH_INLINE void *allocate(struct hh_cache *cache, const struct hh_request *request, size_t room) {
    bool sampled = sample_is_due(cache, request->size);
    void *block = take_block(cache, request, room, sampled);
    if (HH_UNLIKELY(!block) && !(block = take_block_again(cache, request, sampled)))
        return NULL;
    if (sampled)
        *checked_note(hh_page_of(block), block) = record(cache, request);
    if (HH_UNLIKELY(hh_high_water_rise))
        report_rise(cache, request);
    return block;
}

static HH_COLD void *allocate_after_thread_end(const struct hh_request *request, size_t room) {
    struct hh_thread *thread = hh_this_thread ? NULL : hh_thread_borrow();
    struct hh_cache *cache = updated_cache_of(thread);
    void *block = cache ? allocate(cache, request, room) : NULL;
    if (cache)
        hh_cache_drain(cache);
    if (thread)
        hh_thread_give_back();
    return block;
}

static void *allocate_watched(const struct hh_request *request, size_t room) {
    struct hh_cache *cache = own_cache();
    void *block = HH_LIKELY(cache) ? allocate(cache, request, room)
                                   : allocate_after_thread_end(request, room);
    const struct hh_watcher *watching = watcher;
    if (HH_UNLIKELY(watching))
        watching->allocated(block, request);
    return block;
}

void *hh_allocate(const struct hh_request *request) {
    return allocate_watched(request, HH_MAX(request->size, 1));
}

// A thread that we did not see start may be past its destructors when it first calls free, as libc
// then releases old stacks. Nothing would tell us of its end, so it must first prove to be alive.
static HH_NOINLINE struct hh_cache *find_cache_for_free(void) {
    static HH_THREAD_LOCAL uint16_t frees;
    if (hh_this_thread || frees == FREES_BEFORE_ATTACHING)
        return find_own_cache();
    frees++;
    return NULL;
}

HH_INLINE void cache_block(const struct hh_page *page, void *block) {
    struct hh_cache *cache = HH_LOAD(hh_fast_cache);
    if (HH_UNLIKELY(cache == &hh_no_cache))
        cache = find_cache_for_free();
    size_t bin = hh_class_of(page->block_size) + (page->has_notes ? HH_CLASS_COUNT : 0);
    if (cache && HH_UNLIKELY(hh_recently_freed(HH_LOAD(cache->top[bin]), block)))
        hh_double_free(block);
    if (!cache ||
        (HH_LOAD(cache->top[bin]) == cache->limit[bin] && !hh_bin_make_room(cache, bin))) {
        hh_shelves_put(&block, 1);
        return;
    }
    void **top = HH_LOAD(cache->top[bin]);
    *top = block;
    HH_STORE(cache->top[bin], top + 1);
}

bool hh_release(void *block, const struct hh_caller *caller) {
    struct hh_page *page = hh_page_of(block);
    if (HH_UNLIKELY(!page))
        return false;
    hh_note *note = checked_note(page, block);
    const struct hh_watcher *watching = watcher;
    if (HH_UNLIKELY(watching))
        watching->releasing(block, caller);
    if (note)
        forget(note);
    if (HH_UNLIKELY(page->block_size > HH_BUFFER_MIN) && page->region)
        hh_filling_observe(block, page->block_size);
    if (HH_LIKELY(page->shelf))
        cache_block(page, block);
    else
        hh_large_delete(page);
    return true;
}

// The block if it could be resized without a copy, or NULL.
static void *resize(struct hh_page *page, void *block, const struct hh_request *request) {
    hh_note *note = checked_note(page, block);
    struct hh_cache *cache = own_cache();
    if (!cache || watcher)
        return NULL;
    if (page->shelf ? !hh_still_fits(page->block_size, request->size)
                    : request->size <= HH_CLASS_MAX / 2 || !hh_large_resize(page, request->size))
        return NULL;
    bool sampled = sample_is_due(cache, request->size);
    if (!note)
        return sampled ? NULL : block;
    forget(note);
    if (sampled)
        *note = record(cache, request);
    if (hh_high_water_rise)
        report_rise(cache, request);
    return page->shelf ? block : page->blocks;
}

void *hh_reallocate(void *block, const struct hh_request *request) {
    struct hh_page *page = hh_page_of(block);
    void *resized = resize(page, block, request);
    if (resized)
        return resized;
    // As in glibc, shrinking cannot fail, and programs count on that.
    if (!(resized = allocate_watched(request, hh_room_to_grow(page->block_size, request->size))))
        return request->size <= page->block_size ? block : NULL;
    memcpy(resized, block, HH_MIN(page->block_size, request->size));
    hh_release(block, &request->caller);
    return resized;
}

size_t hh_usable_size(const void *block) {
    const struct hh_page *page = hh_page_of(block);
    return page ? page->block_size : 0;
}

size_t hh_usable_size_for(size_t size, size_t alignment) {
    hh_caches_init();
    size_t size_class = hh_class_of_aligned(HH_MAX(size, 1), HH_MAX(alignment, 1));
    return size_class ? hh_classes.size[size_class] : hh_large_usable_size(HH_MAX(size, 1));
}

size_t hh_trim(void) {
    struct hh_cache *cache = own_cache();
    if (cache)
        hh_cache_drain(cache);
    hh_caches_drain_parked();
    size_t trimmed = 0;
    for (struct hh_shelf *shelf = hh_first_shelf(); shelf; shelf = shelf->next)
        trimmed += hh_shelf_trim(shelf);
    return trimmed + hh_store_purge(SIZE_MAX);
}
