// Memory from the kernel. Everything here is signal-safe, takes no lock and keeps errno.
#pragma once

#include "base/compiler.h"

// What memory is for, so that a dump can explain the resident size.
enum hh_use { HH_USE_HEAP, HH_USE_METADATA, HH_USE_PROFILER, HH_USE_COUNT };

size_t hh_os_page_size(void);

// Zeroed, and unbacked until touched; NULL on failure. Sizes are multiples of the page size.
// `alignment` is a power of two, or 0 for a page.
void *hh_map(size_t size, size_t alignment, enum hh_use use);
void hh_unmap(void *start, size_t size, enum hh_use use);
// Lengthens a mapping where it is. Returns 0 or an error number.
int hh_extend(void *start, size_t size, size_t new_size, enum hh_use use);
// Moves it over `target`, a mapping of the new size, or anywhere if that is NULL. NULL on failure.
void *hh_move(void *start, size_t size, size_t new_size, void *target, enum hh_use use);
bool hh_advise(void *start, size_t size, int advice);

// Zeroes memory, by giving its whole pages back to the kernel if it can.
void hh_clear(void *start, size_t size);

// Zeroed memory that is never freed; NULL on failure. `alignment` is at most a page.
void *hh_permanent_aligned(size_t size, size_t alignment, enum hh_use use);

HH_INLINE void *hh_permanent(size_t size, enum hh_use use) {
    return hh_permanent_aligned(size, HH_CACHE_LINE, use);
}

size_t hh_mapped_bytes(enum hh_use use);
// The resident part of all that hh_permanent gave out.
size_t hh_permanent_resident_bytes(enum hh_use use);
