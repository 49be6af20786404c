#include "heap/snapshot.h"

// The shards that have memory for one chunk: usually one or two.
struct shards {
    const struct hh_counts *counts[HH_SHARDS];
    unsigned count;
};

static struct shards shards_of(struct hh_row_chunk *chunk) {
    struct shards shards = {.count = 0};
    for (unsigned shard = 0; shard < HH_SHARDS; shard++) {
        if ((shards.counts[shards.count] = chunk->counts[shard]))
            shards.count++;
    }
    return shards;
}

// Go's pprof rejects bytes without objects.
static uint64_t whole_objects(uint64_t fractions, uint64_t bytes) {
    return HH_MAX((fractions + HH_ONE_OBJECT / 2) / HH_ONE_OBJECT, bytes > 0);
}

static struct hh_row_snapshot read_row(const struct shards *shards, size_t index) {
    uint64_t freed_objects = 0, freed_bytes = 0, objects = 0, bytes = 0;
    // Frees first: whatever they count was counted in before.
    for (unsigned i = 0; i < shards->count; i++) {
        freed_objects +=
            atomic_load_explicit(&shards->counts[i][index].freed_objects, memory_order_acquire);
        freed_bytes +=
            atomic_load_explicit(&shards->counts[i][index].freed_bytes, memory_order_acquire);
    }
    for (unsigned i = 0; i < shards->count; i++) {
        objects += HH_LOAD(shards->counts[i][index].allocated_objects);
        bytes += HH_LOAD(shards->counts[i][index].allocated_bytes);
    }
    uint64_t live_bytes = bytes - HH_MIN(bytes, freed_bytes);
    return (struct hh_row_snapshot){
        whole_objects(objects - HH_MIN(objects, freed_objects), live_bytes), live_bytes,
        whole_objects(objects, bytes), bytes};
}

struct hh_snapshot hh_snapshot_take(bool live_only) {
    struct hh_snapshot snapshot = {.first = hh_rows.first, .end = hh_rows.end};
    struct shards shards = {.count = 0};
    struct hh_row_place place;
    uint32_t lines = 0;
    for (hh_row row = snapshot.first; row < snapshot.end && hh_row_find(row, &place); row++) {
        if (place.index == 0)
            shards = shards_of(place.chunk);
        struct hh_row_snapshot values = read_row(&shards, place.index);
        struct hh_row_entry *entry = hh_row_entry(place);
        bool wanted = (live_only ? values.live_objects : values.allocated_objects) && entry->stack;
        entry->line = wanted ? ++lines : 0;
        if (!wanted)
            continue;
        *hh_row_snapshot(place) = values;
        snapshot.total.live_objects += values.live_objects;
        snapshot.total.live_bytes += values.live_bytes;
        snapshot.total.allocated_objects += values.allocated_objects;
        snapshot.total.allocated_bytes += values.allocated_bytes;
    }
    return snapshot;
}

struct hh_row_moments hh_row_moments(struct hh_row_place place) {
    struct hh_row_moments sum = {0};
    for (unsigned shard = 0; shard < HH_SHARDS; shard++) {
        struct hh_counts *counts = HH_LOAD(place.chunk->counts[shard]);
        if (!counts)
            continue;
        const struct hh_moments *part = hh_tally_in(counts, place, shard).moments;
        sum.object_variance += HH_LOAD(part->object_variance);
        sum.byte_variance += HH_LOAD(part->byte_variance);
        sum.timed += HH_LOAD(part->timed);
        sum.microseconds += HH_LOAD(part->microseconds);
        sum.short_lived += HH_LOAD(part->short_lived);
    }
    return sum;
}

uint64_t hh_rows_live_bytes(void) {
    struct shards shards = {.count = 0};
    struct hh_row_place place;
    uint64_t live = 0;
    for (hh_row row = hh_rows.first; hh_row_find(row, &place); row++) {
        if (place.index == 0)
            shards = shards_of(place.chunk);
        live += read_row(&shards, place.index).live_bytes;
    }
    return live;
}
