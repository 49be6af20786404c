#include "heap/snapshot.h"

#include "base/settings.h"
#include "heap/session.h"

#define ACQUIRE(object) atomic_load_explicit(&(object), memory_order_acquire)
// Keeps the rounding errors of two long sums from passing for a variance.
#define ROUNDED_DOWN (1 - 1e-10)

// The shards that have memory for one chunk: usually one or two.
struct shards {
    struct hh_counts *counts[HH_SHARDS];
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

static const struct hh_moments *moments_in(const struct shards *shards, unsigned i,
                                           struct hh_row_place place) {
    return hh_tally_in(shards->counts[i], place, 0).moments;
}

static uint64_t freed_bytes_in(const struct shards *shards, size_t index) {
    uint64_t bytes = 0;
    for (unsigned i = 0; i < shards->count; i++)
        bytes += ACQUIRE(shards->counts[i][index].freed_bytes);
    return bytes;
}

// Frees first: whatever they count was counted in before. The variances enclose the counts.
static struct hh_row_snapshot read_once(const struct shards *shards, struct hh_row_place place) {
    unsigned with_moments = HH_LOAD(hh_session.sample) == HH_SAMPLE_EXACT ? 0 : shards->count;
    struct hh_variance variance = {0};
    for (unsigned i = 0; i < with_moments; i++) {
        variance.objects -= ACQUIRE(moments_in(shards, i, place)->freed_object_variance);
        variance.bytes -= ACQUIRE(moments_in(shards, i, place)->freed_byte_variance);
    }
    uint64_t freed_objects = 0, objects = 0, bytes = 0;
    uint64_t freed_bytes = freed_bytes_in(shards, place.index);
    for (unsigned i = 0; i < shards->count; i++)
        freed_objects += ACQUIRE(shards->counts[i][place.index].freed_objects);
    for (unsigned i = 0; i < shards->count; i++) {
        objects += ACQUIRE(shards->counts[i][place.index].allocated_objects);
        bytes += ACQUIRE(shards->counts[i][place.index].allocated_bytes);
    }
    for (unsigned i = 0; i < with_moments; i++) {
        variance.objects += HH_LOAD(moments_in(shards, i, place)->object_variance) * ROUNDED_DOWN;
        variance.bytes += HH_LOAD(moments_in(shards, i, place)->byte_variance) * ROUNDED_DOWN;
    }
    uint64_t live_bytes = bytes - HH_MIN(bytes, freed_bytes);
    return (struct hh_row_snapshot){
        whole_objects(objects - HH_MIN(objects, freed_objects), live_bytes), live_bytes,
        whole_objects(objects, bytes), bytes, variance};
}

// A block that comes and goes during a reading counts as live, and if the reader is preempted those
// are many. So a row in which blocks are being freed is read again, and the lower reading stands.
static struct hh_row_snapshot read_row(const struct shards *shards, struct hh_row_place place) {
    struct hh_row_snapshot first = read_once(shards, place);
    if (freed_bytes_in(shards, place.index) == first.allocated_bytes - first.live_bytes)
        return first;
    struct hh_row_snapshot second = read_once(shards, place);
    return second.live_bytes < first.live_bytes ? second : first;
}

struct hh_snapshot hh_snapshot_take(bool live_only) {
    struct hh_snapshot snapshot = {.first = hh_rows.first, .end = hh_rows.end};
    struct shards shards = {.count = 0};
    struct hh_row_place place;
    uint32_t lines = 0;
    for (hh_row row = snapshot.first; row < snapshot.end && hh_row_find(row, &place); row++) {
        if (place.index == 0)
            shards = shards_of(place.chunk);
        struct hh_row_snapshot values = read_row(&shards, place);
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
        live += read_row(&shards, place).live_bytes;
    }
    return live;
}
