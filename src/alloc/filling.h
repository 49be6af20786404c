// Whether the program writes its buffers throughout. Many are barely touched, and a huge page would
// make them resident, so each doubling of size has to earn huge pages by what its freed blocks
// held. The kernel could tell of live blocks, but a sandbox may kill a malloc that asks it.
#pragma once

#include "base/compiler.h"

// Blocks above this size count as buffers.
#define HH_BUFFER_MIN (16 * HH_KIB)

// Looks into a buffer that is being freed. Once the heap has stopped growing, it soon stops too.
void hh_filling_observe(const char *block, size_t size);
bool hh_filling_expected(size_t size);

// Whether the last user of a free run left it mostly zero, and so most likely not resident.
bool hh_was_sparse(const char *start, size_t bytes);
