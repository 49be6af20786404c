// Records of the live sampled blocks that need more than a note can hold: a weight or a birth time.
// Each thread has a pool; a record goes back to the pool that it came from. No locks.
#pragma once

#include "heap/rows.h"

// The writer reads the atomic fields at any time.
struct hh_sample {
    _Atomic hh_row row;            // 0 while spare
    _Atomic uint32_t dumps_before; // its birth, by hh_session.dumps
    _Atomic float weight;
    uint32_t lifetime_weight; // how many samples its lifetime stands for; 0 if it is not timed
    _Atomic uint64_t size;
    union {
        uint64_t birth;
        struct hh_sample *next_spare;
    };
};

struct hh_sample_pool {
    struct hh_sample *spare;
    _Alignas(HH_CACHE_LINE) struct hh_sample *_Atomic returned; // by other threads
};

#define HH_SAMPLE_CHUNK_BYTES 4096

// Aligned to its size, so that a record finds its pool.
struct hh_sample_chunk {
    struct hh_sample_chunk *next;
    struct hh_sample_pool *pool;
    struct hh_sample samples[HH_SAMPLE_CHUNK_BYTES / sizeof(struct hh_sample) - 1];
};

struct hh_sample_chunk *hh_first_sample_chunk(void);
size_t hh_samples_bytes(void);

// Gives an empty pool at least one spare record. False without memory.
bool hh_sample_pool_refill(struct hh_sample_pool *pool);

HH_INLINE struct hh_sample *hh_sample_new(struct hh_sample_pool *own) {
    if (HH_UNLIKELY(!own->spare) && !hh_sample_pool_refill(own))
        return NULL;
    struct hh_sample *sample = own->spare;
    own->spare = sample->next_spare;
    return sample;
}

HH_INLINE void hh_sample_delete(struct hh_sample_pool *own, struct hh_sample *sample) {
    struct hh_sample_pool *home =
        ((struct hh_sample_chunk *)((uintptr_t)sample & -(uintptr_t)HH_SAMPLE_CHUNK_BYTES))->pool;
    HH_STORE(sample->row, 0);
    if (home == own) {
        sample->next_spare = own->spare;
        own->spare = sample;
        return;
    }
    struct hh_sample *next = HH_LOAD(home->returned);
    do
        sample->next_spare = next;
    while (!atomic_compare_exchange_weak(&home->returned, &next, sample));
}
