// The whole of each operation, for when its fast path has failed. None changes errno.
#pragma once

#include "alloc/page.h"

struct hh_request {
    size_t size;
    size_t alignment; // a power of two, or 0
    bool zeroed;
    struct hh_caller caller;
};

// NULL without memory.
void *hh_allocate(const struct hh_request *request);
// `block` is ours and the size is not 0. NULL without memory, and the block is then unchanged.
void *hh_reallocate(void *block, const struct hh_request *request);
// False if `block` lies on none of our pages. `caller` is only for a watcher.
bool hh_release(void *block, const struct hh_caller *caller);

// 0 if `block` lies on none of our pages.
size_t hh_usable_size(const void *block);
// What hh_usable_size would say of such an allocation.
size_t hh_usable_size_for(size_t size, size_t alignment);

// Empties the caller's cache and returns all free memory to the kernel; says how much that was.
size_t hh_trim(void);
