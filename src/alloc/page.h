// A page is a run of slices that holds the blocks of one class, or one large block. Its record is
// kept elsewhere, so the allocator never reads or writes the memory of a block, even a free one.
#pragma once

#include "alloc/size_class.h"

// What the sampler remembers of a block; 0 for one that it does not track.
typedef uint64_t hh_note;

struct hh_page {
    char *blocks;           // the first block
    struct hh_shelf *shelf; // whose lock guards the fields that change; NULL for a large block
    size_t block_size;
    uint32_t reciprocal; // of the block size in units of the least alignment, times 2^31
    uint16_t capacity;   // blocks in all
    uint16_t free_count; // set bits in `free_bits`
    hh_note *notes;      // one for each block; NULL on a page of unsampled blocks
    union {
        struct hh_page *next; // the ring of pages with free blocks
        size_t requested;     // of a large block
    };
    union {
        struct hh_page *previous;
        struct hh_mapping *mapping;
    };
    struct hh_region *region; // NULL for a block with a `mapping` of its own
    uint64_t free_bits[];
};

_Static_assert(sizeof(struct hh_page) == HH_CACHE_LINE, "one line for all but the bits");

// The index of `block`, or `capacity` and above if no block starts there.
HH_INLINE size_t hh_page_index(const struct hh_page *page, const void *block) {
    size_t offset = (size_t)((const char *)block - page->blocks);
    size_t index = (offset / HH_MIN_ALIGNMENT * page->reciprocal) >> 31;
    return HH_LIKELY(index * page->block_size == offset) ? index : SIZE_MAX;
}

// A page with every block free, known to the page map. NULL without memory.
// `will_fill` says that the caller is likely to use all of it.
struct hh_page *hh_page_new(struct hh_shelf *shelf, size_t size_class, bool sampled,
                            bool will_fill);
void hh_page_delete(struct hh_page *page);

// Moves `count` free blocks to `out`, the lowest address last, since a cache is a stack.
void hh_page_take(struct hh_page *page, void **out, size_t count);

// Returns to the kernel the memory under runs of free blocks, and says how much that was.
size_t hh_page_trim(const struct hh_page *page);
