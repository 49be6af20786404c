#include "base/pool.h"

#include "base/memory.h"

#include <sys/mman.h>

// Small pools stay small; large ones are spared page faults and TLB misses.
#define FIRST_HUGE_CHUNK 2

static bool have_chunk(struct hh_pool *pool, size_t index) {
    if (index >= HH_COUNT(pool->chunks))
        return false;
    if (atomic_load(&pool->chunks[index]))
        return true;
    bool huge = index >= FIRST_HUGE_CHUNK;
    char *none = NULL, *fresh = hh_map(HH_POOL_CHUNK, huge ? HH_POOL_CHUNK : 0, HH_USE_PROFILER);
    if (!fresh)
        return false;
    hh_advise(fresh, HH_POOL_CHUNK, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    if (!atomic_compare_exchange_strong(&pool->chunks[index], &none, fresh))
        hh_unmap(fresh, HH_POOL_CHUNK, HH_USE_PROFILER);
    return true;
}

uint32_t hh_pool_take(struct hh_pool *pool, size_t size) {
    size_t used = HH_LOAD(pool->used), start;
    do {
        bool fits = used % HH_POOL_CHUNK + size <= HH_POOL_CHUNK;
        start = fits ? used : hh_align_up(used, HH_POOL_CHUNK);
        if (!have_chunk(pool, start / HH_POOL_CHUNK + 1))
            return 0;
    } while (!atomic_compare_exchange_weak(&pool->used, &used, start + size));
    return (uint32_t)((start + HH_POOL_CHUNK) / HH_POOL_UNIT);
}
