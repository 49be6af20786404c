// Where the heap's bytes are. Signal-safe and without locks, so only exact while the heap is still.
#pragma once

#include "alloc/size_class.h"
#include "base/compiler.h"

// The first five add up to `mapped`.
struct hh_alloc_statistics {
    size_t in_use;        // by the program, rounded up to usable sizes
    size_t thread_cached; // free blocks in thread caches
    size_t page_free;     // free blocks and unusable ends on pages that are partly in use
    size_t store_dirty;   // free slices that may be resident
    size_t store_clean;   // free slices that are not
    size_t mapped;
    size_t own_mappings, own_mapping_bytes; // blocks with a mapping of their own; part of `in_use`
};

struct hh_alloc_statistics hh_alloc_statistics(void);

struct hh_class_statistics {
    size_t block_size, in_use, thread_cached;
};

// Entry 0 is no class.
void hh_class_statistics(struct hh_class_statistics classes[HH_CLASS_COUNT]);

// What the kernel has resident of `mapped`. Takes about 5 ms for each resident GiB.
size_t hh_alloc_resident_bytes(void);
