// From an address to its page. Any address may be asked about: one that is not ours gives nothing.
// An entry is written before its blocks are handed out, so readers need no further ordering.
#pragma once

#include "alloc/page.h"

#define HH_ADDRESS_BITS 48
#define HH_LEAF_SHIFT 32

struct hh_map_leaf {
    struct hh_page *pages[(size_t)1 << (HH_LEAF_SHIFT - HH_SLICE_SHIFT)];
};

extern HH_HIDDEN struct hh_map_leaf *_Atomic hh_map_root[1 << (HH_ADDRESS_BITS - HH_LEAF_SHIFT)];

// A shortcut for free: the class of each slice in the part of the address space where the kernel
// is putting mappings. Class 0 sends free to the full map: large, sampled, or not ours.
struct hh_window {
    uintptr_t start;
    size_t slices;
    uint8_t *classes;
};

// Fixed by hh_page_map_init.
extern HH_HIDDEN struct hh_window hh_window;

void hh_page_map_init(void);

HH_INLINE size_t hh_window_slice(const struct hh_window *window, const void *address) {
    return ((uintptr_t)address - window->start) >> HH_SLICE_SHIFT;
}

HH_INLINE struct hh_page **hh_page_entry(struct hh_map_leaf *leaf, const void *address) {
    return &leaf->pages[((uintptr_t)address >> HH_SLICE_SHIFT) % HH_COUNT(leaf->pages)];
}

HH_INLINE struct hh_page *hh_page_of(const void *address) {
    size_t index = (uintptr_t)address >> HH_LEAF_SHIFT;
    struct hh_map_leaf *leaf = index < HH_COUNT(hh_map_root) ? HH_LOAD(hh_map_root[index]) : NULL;
    return leaf ? *hh_page_entry(leaf, address) : NULL;
}

// Makes room for entries, so that hh_page_map_set cannot fail. False without memory.
bool hh_page_map_cover(const char *start, size_t bytes);
// The same for one address, with a zeroed leaf that is at hand. False if it was not needed.
bool hh_page_map_add_leaf(const char *address, struct hh_map_leaf *leaf);
void hh_page_map_set(const char *start, size_t bytes, struct hh_page *page, size_t size_class);
