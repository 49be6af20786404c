// A page is a run of slices that holds the blocks of one class, or one large block. Its record is
// kept elsewhere, so nothing that a program writes in a block, even a free one, can corrupt it.
#pragma once

#include "alloc/size_class.h"

// What the sampler remembers of a block; 0 for one that it does not track.
typedef uint64_t hh_note;

struct hh_page {
    char *blocks;           // the first block
    struct hh_shelf *shelf; // whose lock guards the fields that change; NULL for a large block
    size_t block_size;
    uint64_t inverse;    // modulo 2^64, of the block size without its factors of two
    uint16_t capacity;   // blocks in all
    uint16_t free_count; // set bits in `free_bits`
    uint16_t bit_words;  // their room, after which the notes follow
    bool has_notes;      // one for each block; not on a page of unsampled blocks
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

// The index of `block`, or `capacity` and above if no block starts there, whatever the address.
// Multiplying and rotating are both one-to-one, and take each multiple of the size to its quotient.
HH_INLINE size_t hh_page_index(const struct hh_page *page, const void *block) {
    uint64_t product = ((uintptr_t)block - (uintptr_t)page->blocks) * page->inverse;
    unsigned twos = (unsigned)__builtin_ctzll(page->block_size);
    return product >> twos | product << (-twos & 63);
}

// NULL if the page keeps none.
HH_INLINE hh_note *hh_page_note(struct hh_page *page, size_t index) {
    return page->has_notes ? &page->free_bits[page->bit_words + index] : NULL;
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
