// Recycled memory for the allocator's own records, kept apart from the program's blocks.
#pragma once

#include "base/lock.h"

#define HH_METADATA_MAX (48 * HH_KIB)

extern HH_HIDDEN struct hh_lock hh_metadata_lock;

// Aligned to a cache line and not cleared. NULL without memory.
void *hh_metadata_new(size_t size);
void hh_metadata_delete(void *record, size_t size);
