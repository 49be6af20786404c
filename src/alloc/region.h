// Regions are the mappings from which pages and most large blocks are cut, first fit by address.
// The store's lock guards them; the list and the extents may also be read without it.
#pragma once

#include "alloc/bits.h"
#include "alloc/huge.h"
#include "alloc/size_class.h"

#define HH_REGION_MAX (1024 * HH_MIB)

// A free slice is dirty while it may be resident. Otherwise it reads as zeros.
enum hh_slice_set { HH_FREE, HH_DIRTY, HH_SET_COUNT };

struct hh_region {
    struct hh_region *_Atomic next; // oldest first
    char *_Atomic start;
    _Atomic size_t slices;            // 0 once unmapped; the record is then used again
    size_t count[HH_SET_COUNT];       // set bits
    size_t longest_run[HH_SET_COUNT]; // an upper bound, which saves searches that would fail
    atomic_bool huge_pages_offered;
    uint64_t bits[HH_SET_COUNT][HH_BIT_WORDS(HH_REGION_MAX / HH_SLICE)];
};

struct hh_run {
    char *start; // NULL for none
    struct hh_region *region;
};

struct hh_region *hh_first_region(void);
bool hh_regions_contain(const void *address);

// Maps a region, all free, with room for at least `slices`. False without memory.
bool hh_region_add(size_t slices);
// Unmaps the regions that are all free and clean. False if there were none.
bool hh_regions_drop_unused(void);

struct hh_run hh_regions_find(enum hh_slice_set set, size_t slices, size_t alignment);
// The last run of dirty slices, cut to `*slices` or up to a huge page more; sets that to its
// length.
struct hh_run hh_regions_last_dirty(size_t *slices);

bool hh_run_is_free(struct hh_run run, size_t slices);
// Marks a free run as in use, and returns how many of its slices were dirty.
size_t hh_run_claim(struct hh_run run, size_t slices);
void hh_run_release(struct hh_run run, size_t slices, bool dirty);
