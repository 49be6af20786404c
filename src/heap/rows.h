// The sums for each stack. Every tally only grows, and what is live is their difference, so a block
// may be counted out by another thread than counted it in. Threads write to separate shards.
// Everything here is signal-safe and takes no lock.
#pragma once

#include "profile/stack_table.h"

// Numbers go on rising when the profiler restarts, so a block from before is known by its row.
typedef uint32_t hh_row;

// Objects are counted in fractions, since weights are not whole.
#define HH_ONE_OBJECT 4096

struct hh_counts {
    _Atomic uint64_t allocated_objects, allocated_bytes, freed_objects, freed_bytes;
};

// Kept apart, so that exact mode seldom touches them.
struct hh_moments {
    _Atomic double freed_object_variance, freed_byte_variance;
    _Atomic double object_variance, byte_variance;   // of what was allocated
    _Atomic double timed, microseconds, short_lived; // weighted sums over measured lifetimes
};

struct hh_variance {
    double objects, bytes;
};

HH_INLINE struct hh_variance hh_variance_of(double weight, uint64_t size) {
    double objects = weight * (weight - 1), bytes = (double)(int64_t)size;
    return (struct hh_variance){objects, objects * bytes * bytes};
}

// The writer's copy of a row.
struct hh_row_snapshot {
    uint64_t live_objects, live_bytes, allocated_objects, allocated_bytes;
    struct hh_variance live_variance; // less what the writer has traced to a dump
};

struct hh_row_entry {
    _Atomic hh_stack stack; // 0 while the row is being made
    uint32_t line;          // the writer's: its number in the file, from 1; 0 if left out
};

// Rows are kept in chunks that double in size, so none ever moves.
#define HH_FIRST_CHUNK_ROWS 64
#define HH_ROW_CHUNKS 24
// The first threads have a shard each and need no atomic addition; the rest share the others.
#define HH_PRIVATE_SHARDS 8
#define HH_SHARDS 16
// It always has memory, so it stands in for any shard that has none.
#define HH_MAIN_SHARD HH_PRIVATE_SHARDS

struct hh_row_chunk {
    struct hh_counts *_Atomic counts[HH_SHARDS]; // each followed by as many moments
    struct hh_row_entry *_Atomic entries;        // followed by as many snapshots
};

struct hh_rows {
    _Atomic hh_row first, end;
    struct hh_row_chunk chunks[HH_ROW_CHUNKS];
};

extern HH_HIDDEN struct hh_rows hh_rows;

struct hh_row_place {
    struct hh_row_chunk *chunk;
    size_t index, chunk_rows;
};

HH_INLINE bool hh_row_is_current(hh_row row) {
    hh_row first = HH_LOAD(hh_rows.first);
    return row - first < HH_LOAD(hh_rows.end) - first;
}

// False for a row from before a restart.
HH_INLINE bool hh_row_find(hh_row row, struct hh_row_place *place) {
    hh_row first = HH_LOAD(hh_rows.first);
    if (HH_UNLIKELY(row - first >=
                    atomic_load_explicit(&hh_rows.end, memory_order_acquire) - first))
        return false;
    size_t position = (size_t)(row - first) + HH_FIRST_CHUNK_ROWS;
    unsigned order = hh_log2(position);
    *place = (struct hh_row_place){&hh_rows.chunks[order - hh_log2(HH_FIRST_CHUNK_ROWS)],
                                   position - ((size_t)1 << order), (size_t)1 << order};
    return true;
}

HH_INLINE struct hh_row_entry *hh_row_entry(struct hh_row_place place) {
    return HH_LOAD(place.chunk->entries) + place.index;
}

HH_INLINE struct hh_row_snapshot *hh_row_snapshot(struct hh_row_place place) {
    return (struct hh_row_snapshot *)(HH_LOAD(place.chunk->entries) + place.chunk_rows) +
           place.index;
}

// One shard's part of one row.
struct hh_tally {
    struct hh_counts *counts;
    struct hh_moments *moments;
    bool shared;
};

HH_INLINE struct hh_tally hh_tally_in(struct hh_counts *counts, struct hh_row_place place,
                                      unsigned shard) {
    return (struct hh_tally){counts + place.index,
                             (struct hh_moments *)(counts + place.chunk_rows) + place.index,
                             shard >= HH_PRIVATE_SHARDS};
}

// Gives the shard memory for this chunk. False if there is none.
bool hh_rows_add_shard(struct hh_row_chunk *chunk, size_t chunk_rows, unsigned shard);

HH_INLINE struct hh_tally hh_tally(struct hh_row_place place, unsigned shard) {
    if (HH_UNLIKELY(!HH_LOAD(place.chunk->counts[shard])) &&
        !hh_rows_add_shard(place.chunk, place.chunk_rows, shard))
        shard = HH_MAIN_SHARD;
    return hh_tally_in(HH_LOAD(place.chunk->counts[shard]), place, shard);
}

// Releases, so that a reader who sees a block counted out also sees it counted in.
HH_INLINE void hh_tally_count(struct hh_tally tally, _Atomic uint64_t *sum, uint64_t value) {
    if (HH_UNLIKELY(tally.shared))
        atomic_fetch_add_explicit(sum, value, memory_order_release);
    else
        atomic_store_explicit(sum, HH_LOAD(*sum) + value, memory_order_release);
}

HH_INLINE void hh_tally_add(struct hh_tally tally, _Atomic double *sum, double value) {
    double old = HH_LOAD(*sum);
    if (HH_LIKELY(!tally.shared))
        atomic_store_explicit(sum, old + value, memory_order_release);
    else
        while (!atomic_compare_exchange_weak(sum, &old, old + value))
            continue;
}

HH_INLINE unsigned hh_shard_of(const struct hh_thread *thread) {
    return thread->index < HH_PRIVATE_SHARDS
               ? thread->index
               : HH_PRIVATE_SHARDS + thread->index % (HH_SHARDS - HH_PRIVATE_SHARDS);
}

// Drops every row.
void hh_rows_restart(void);

// 0, which is never current, without memory.
hh_row hh_row_add(hh_stack stack);

HH_INLINE hh_row hh_row_of(hh_stack stack) {
    hh_row row = atomic_load_explicit(hh_stack_slot(stack), memory_order_acquire);
    return HH_LIKELY(hh_row_is_current(row)) ? row : hh_row_add(stack);
}

// About what the rows have filled.
size_t hh_rows_bytes(void);
