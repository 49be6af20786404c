// Blocks above the size classes: runs from the store, or beyond its limit mappings of their own.
#pragma once

#include "alloc/page.h"

// A page of one block, with one note that is 0. NULL without memory.
struct hh_page *hh_large_new(size_t size, size_t alignment, bool zeroed);
void hh_large_delete(struct hh_page *page);

// Resizes without copying, which may change `page->blocks`. False if that is not possible.
bool hh_large_resize(struct hh_page *page, size_t size);

HH_INLINE size_t hh_large_usable_size(size_t size) {
    return hh_align_up(size, HH_SLICE);
}

// Of all large blocks together.
size_t hh_large_bytes(void);
