// Knows the frames between a program's own code and the memory that it gets.
#pragma once

#include "model/catalog.h"

// How many of a location's frames, from the innermost on, belong to an allocator or to a language
// runtime's wrappers around one.
uint32_t wrappers_at_leaf(const struct catalog *catalog, uint32_t location);
