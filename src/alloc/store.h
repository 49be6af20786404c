// The store of free slices, shared by all threads. It decides what stays resident: a bounded amount
// is kept for reuse and the rest goes back to the kernel as it is freed, so no thread is needed.
// Sizes are multiples of a slice.
#pragma once

#include "alloc/region.h"
#include "base/lock.h"

#define HH_STORE_MAX (32 * HH_MIB)

extern HH_HIDDEN struct hh_lock hh_store_lock;

enum hh_take {
    HH_TAKE_PLAIN,
    HH_TAKE_ZEROED,
    HH_TAKE_TO_FILL, // all of it will be written soon, and more like it will be asked for
};

// At most HH_STORE_MAX, and aligned to a huge page at most.
struct hh_run hh_store_take(size_t bytes, size_t alignment, enum hh_take purpose);
// Takes just this run, if it is free.
bool hh_store_take_at(struct hh_run run, size_t bytes);
void hh_store_put(struct hh_run run, size_t bytes);

// Accounts for a mapping of its own that grows by `bytes`; false if the heap's limit forbids it.
bool hh_store_charge(size_t bytes);
void hh_store_credit(size_t bytes);

// Returns up to `bytes` of free memory to the kernel, and says how much it was.
size_t hh_store_purge(size_t bytes);
// Gives up all spare address space, after a mapping has failed. False if there was none.
bool hh_store_shrink(void);

// All the memory that was ever taken fresh.
size_t hh_store_growth(void);
size_t hh_store_used_bytes(void);
size_t hh_store_dirty_bytes(void);
