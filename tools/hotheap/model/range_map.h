// Address ranges with a value each. A new range covers whatever it overlaps, as a new mapping does
// and as generated code does that reuses memory.
#pragma once

#include <glib.h>
#include <stdint.h>

struct address_range {
    uint64_t start, end;
    uint64_t bias; // for a mapped file: an address less its offset in the file
    void *value;   // not owned
};

GTree *range_map_new(void);
GTree *range_map_copy(GTree *map);
void range_map_add(GTree *map, struct address_range range);
const struct address_range *range_map_find(GTree *map, uint64_t address); // or NULL
