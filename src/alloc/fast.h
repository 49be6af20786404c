// The fast paths. Each either finishes the job or changes nothing that the slow path cannot see.
// Every odd case (no cache yet, a null or foreign pointer, a sampled or large block, a recall)
// fails one of the tests that are made anyway.
#pragma once

#include "alloc/cache.h"

// Counts `size` bytes towards the next sample. False if it is due.
HH_INLINE bool hh_count_down(struct hh_cache *cache, size_t size) {
    return HH_LIKELY((cache->countdown -= (int64_t)size) >= 0);
}

HH_INLINE bool hh_fast_take(size_t size_class, size_t size, void **block) {
    struct hh_cache *cache = HH_LOAD(hh_fast_cache);
    void **top = HH_LOAD(cache->top[size_class]) - 1;
    *block = *top;
    if (HH_UNLIKELY(!*block) || !hh_count_down(cache, size))
        return false;
    HH_STORE(cache->top[size_class], top);
    return true;
}

HH_INLINE bool hh_fast_allocate(size_t size, void **block) {
    return hh_fast_take(hh_class_of(size), size, block);
}

HH_INLINE bool hh_fast_allocate_aligned(size_t size, size_t alignment, void **block) {
    return hh_fast_take(hh_class_of_aligned(size, alignment), size, block);
}

// Whether `address` is a multiple of its class's stride: the product then wraps around to less than
// the address, and otherwise to a good part of 2^64.
HH_INLINE bool hh_on_stride(const struct hh_cache *cache, size_t size_class, const void *address) {
    return (uintptr_t)address * cache->stride_reciprocal[size_class] <= (uintptr_t)address;
}

HH_INLINE bool hh_recently_freed(void *const *top, const void *block) {
    return top[-1] == block || top[-2] == block;
}

HH_INLINE bool hh_fast_release(void *block) {
    struct hh_cache *cache = HH_LOAD(hh_fast_cache);
    size_t slice = hh_window_slice(&cache->window, block);
    if (HH_UNLIKELY(slice >= cache->window.slices))
        return false;
    size_t size_class = cache->window.classes[slice];
    void **top = HH_LOAD(cache->top[size_class]);
    if (HH_UNLIKELY(top == cache->limit[size_class]) ||
        HH_UNLIKELY(!hh_on_stride(cache, size_class, block)) ||
        HH_UNLIKELY(hh_recently_freed(top, block)))
        return false;
    *top = block;
    HH_STORE(cache->top[size_class], top + 1);
    return true;
}

// The usable size of a plain block, and 0 for anything else.
HH_INLINE size_t hh_fast_size(const struct hh_cache *cache, const void *block) {
    size_t slice = hh_window_slice(&cache->window, block);
    return slice < cache->window.slices ? hh_classes.size[cache->window.classes[slice]] : 0;
}

// What realloc asks for when a block must move. One that grows in small steps gets room for more,
// which makes the copying linear. The room of a large buffer costs nothing until it is touched.
HH_INLINE size_t hh_room_to_grow(size_t usable, size_t size) {
    size_t roomy = usable + (usable < 16 * HH_KIB ? usable / 4 + HH_MIN_ALIGNMENT : usable / 2);
    return size > usable && size < roomy ? roomy : size;
}

// Whether realloc leaves a block where it is. Never for size 0.
HH_INLINE bool hh_still_fits(size_t usable, size_t size) {
    return size <= usable && size > (usable - HH_MIN_ALIGNMENT) / 2;
}
