// Mappings that hold one very large block each, which realloc can move with mremap.
// Sizes are multiples of a slice.
#pragma once

#include "base/compiler.h"

// Records are reused but never freed, so that statistics can walk them without a lock.
struct hh_mapping {
    struct hh_mapping *next, *next_spare;
    char *_Atomic start;
    _Atomic size_t bytes; // 0 while the record is spare
};

struct hh_mapping *hh_first_mapping(void);

// NULL without memory.
struct hh_mapping *hh_mapping_new(size_t bytes, size_t alignment);
// May move it. False without memory. Size 0 deletes it.
bool hh_mapping_resize(struct hh_mapping *mapping, size_t bytes);
