// Memory that is never freed and that 32-bit handles name, for tables of many small linked records.
// Signal-safe, and takes no lock. A pool of zeros is empty.
#pragma once

#include "base/compiler.h"

// A handle counts 4-byte units. Chunk 0 is never handed out, so no handle is 0, and the owner may
// point it at static records.
#define HH_POOL_UNIT 4
#define HH_POOL_CHUNK (2 * HH_MIB)
#define HH_POOL_CHUNK_UNITS (uint32_t)(HH_POOL_CHUNK / HH_POOL_UNIT)

struct hh_pool {
    char *_Atomic chunks[2048];
    _Alignas(HH_CACHE_LINE) _Atomic size_t used; // bytes
};

// Zeroed; 0 on failure. Records are as aligned as all the sizes taken from the pool.
uint32_t hh_pool_take(struct hh_pool *pool, size_t size);

// Whatever published the handle has published its chunk too.
HH_INLINE void *hh_pool_at(struct hh_pool *pool, uint32_t handle) {
    return HH_LOAD(pool->chunks[handle / HH_POOL_CHUNK_UNITS]) +
           (size_t)(handle % HH_POOL_CHUNK_UNITS) * HH_POOL_UNIT;
}
