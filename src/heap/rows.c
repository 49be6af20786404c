#include "heap/rows.h"

#include "alloc/huge.h"
#include "base/memory.h"

#include <string.h>

#define SHARD_BYTES_PER_ROW (sizeof(struct hh_counts) + sizeof(struct hh_moments))
#define ENTRY_BYTES_PER_ROW (sizeof(struct hh_row_entry) + sizeof(struct hh_row_snapshot))

struct hh_rows hh_rows = {.first = 1, .end = 1};

// Large tables that will be filled are spared page faults and TLB misses.
static void *make_table(size_t bytes) {
    char *table = hh_permanent(bytes, HH_USE_PROFILER);
    if (table && bytes >= 2 * HH_HUGE_PAGE)
        hh_huge_offer_within(table, table + bytes);
    return table;
}

// The loser of a race, here and below, leaves memory that was never touched.
bool hh_rows_add_shard(struct hh_row_chunk *chunk, size_t chunk_rows, unsigned shard) {
    struct hh_counts *none = NULL;
    // Other threads than the first may each touch just a few rows.
    size_t bytes = chunk_rows * SHARD_BYTES_PER_ROW;
    struct hh_counts *counts = shard ? hh_permanent(bytes, HH_USE_PROFILER) : make_table(bytes);
    atomic_compare_exchange_strong(&chunk->counts[shard], &none, counts);
    return counts != NULL;
}

static bool make_room_for(hh_row row) {
    size_t position = (size_t)(row - hh_rows.first) + HH_FIRST_CHUNK_ROWS;
    size_t number = hh_log2(position) - hh_log2(HH_FIRST_CHUNK_ROWS);
    if (number >= HH_ROW_CHUNKS || row == UINT32_MAX)
        return false;
    struct hh_row_chunk *chunk = &hh_rows.chunks[number];
    size_t rows = (size_t)HH_FIRST_CHUNK_ROWS << number;
    if (!chunk->entries) {
        struct hh_row_entry *none = NULL;
        atomic_compare_exchange_strong(&chunk->entries, &none,
                                       make_table(rows * ENTRY_BYTES_PER_ROW));
    }
    return chunk->entries &&
           (chunk->counts[HH_MAIN_SHARD] || hh_rows_add_shard(chunk, rows, HH_MAIN_SHARD));
}

hh_row hh_row_add(hh_stack stack) {
    hh_row row = hh_rows.end;
    do {
        if (!make_room_for(row))
            return 0;
    } while (!atomic_compare_exchange_weak(&hh_rows.end, &row, row + 1));
    struct hh_row_place place;
    if (!hh_row_find(row, &place))
        return 0;
    // Two threads may each add a row for one stack. Both rows stay, and readers add them up.
    atomic_store_explicit(&hh_row_entry(place)->stack, stack, memory_order_release);
    atomic_store_explicit(hh_stack_slot(stack), row, memory_order_release);
    return row;
}

void hh_rows_restart(void) {
    size_t left = hh_rows.end - hh_rows.first;
    hh_rows.first = hh_rows.end;
    struct hh_row_chunk *chunk = hh_rows.chunks;
    for (size_t rows = HH_FIRST_CHUNK_ROWS; left; left -= HH_MIN(left, rows), rows *= 2, chunk++) {
        memset(chunk->entries, 0, HH_MIN(left, rows) * sizeof(struct hh_row_entry));
        for (unsigned shard = 0; shard < HH_SHARDS; shard++) {
            if (chunk->counts[shard])
                hh_clear(chunk->counts[shard], rows * SHARD_BYTES_PER_ROW);
        }
    }
}

size_t hh_rows_bytes(void) {
    return (HH_LOAD(hh_rows.end) - HH_LOAD(hh_rows.first)) *
           (SHARD_BYTES_PER_ROW + ENTRY_BYTES_PER_ROW);
}
