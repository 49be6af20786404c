#include "heap/samples.h"

#include "base/memory.h"

static struct hh_sample_chunk *_Atomic first_chunk;
static _Atomic size_t chunk_count;

struct hh_sample_chunk *hh_first_sample_chunk(void) {
    return first_chunk;
}

size_t hh_samples_bytes(void) {
    return HH_LOAD(chunk_count) * HH_SAMPLE_CHUNK_BYTES;
}

bool hh_sample_pool_refill(struct hh_sample_pool *pool) {
    if (HH_LOAD(pool->returned)) {
        pool->spare = atomic_exchange(&pool->returned, NULL);
        return true;
    }
    struct hh_sample_chunk *chunk =
        hh_permanent_aligned(sizeof *chunk, HH_SAMPLE_CHUNK_BYTES, HH_USE_PROFILER);
    if (!chunk)
        return false;
    chunk->pool = pool;
    for (size_t i = 1; i < HH_COUNT(chunk->samples); i++)
        chunk->samples[i - 1].next_spare = &chunk->samples[i];
    pool->spare = chunk->samples;
    chunk->next = first_chunk;
    while (!atomic_compare_exchange_weak(&first_chunk, &chunk->next, chunk))
        continue;
    HH_ADD(chunk_count, 1);
    return true;
}
