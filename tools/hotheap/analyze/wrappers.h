// Knows the frames between a program's own code and the memory or the services that it gets.
#pragma once

#include "model/catalog.h"

// How many of a location's frames, from the innermost on, belong to an allocator or to a language
// runtime's wrappers around one.
uint32_t wrappers_at_leaf(const struct catalog *catalog, uint32_t location);

// The same for all of the kernel, the C library and the standard libraries of C++ and Rust.
uint32_t wrappers_of_system(const struct catalog *catalog, uint32_t location);

bool wrappers_is_hotheap(const struct catalog *catalog, uint32_t location);
