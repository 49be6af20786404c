// How much free memory stays resident. Sizes are bytes, and the store's lock is held.
//
// The allowance follows regret: memory that was purged and then needed again within a second.
// A program that cycles large amounts so stops paying for faults, and one that does not stays
// small.
#pragma once

#include "base/compiler.h"

// What to purge after memory was freed.
size_t hh_surplus_at_rest(size_t used, size_t dirty);

// What to purge when `fresh` bytes are taken because no dirty run was long enough. Trading one for
// the other keeps the peak near the live size. Includes hh_retention_grew.
size_t hh_surplus_on_growth(size_t used, size_t dirty, size_t fresh);

// `dirty` is what is left after memory was taken.
void hh_retention_took(size_t dirty);
void hh_retention_grew(size_t fresh);
void hh_retention_purged(size_t bytes);
