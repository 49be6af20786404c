// What happens when one of a cache's stacks runs empty or full, and how its capacity adapts.
#pragma once

#include "alloc/cache.h"

#define HH_BIN_MAX (512 - HH_BIN_FLOOR)

// Leaves at least one block in an empty bin. False without memory.
bool hh_bin_refill(struct hh_cache *cache, size_t bin);
// The same with one block from the shelf that young threads share.
bool hh_bin_refill_from_common(struct hh_cache *cache, size_t bin);
// Makes room in a full bin. False without memory for its stack.
bool hh_bin_make_room(struct hh_cache *cache, size_t bin);
// Returns its blocks and its share of the budget.
void hh_bin_reset(struct hh_cache *cache, size_t bin);
// Whether its blocks are small and it has no share of the budget.
bool hh_bin_is_modest(const struct hh_cache *cache, size_t bin);
