#include "alloc/region.h"

#include "alloc/page_map.h"
#include "base/memory.h"

// Small at first, for programs under ulimit -v; then in step with the heap, so they stay few.
#define FIRST_REGION (8 * HH_MIB)

static struct hh_region *_Atomic first_region;

struct hh_region *hh_first_region(void) {
    return first_region;
}

bool hh_regions_contain(const void *address) {
    for (struct hh_region *region = first_region; region; region = region->next) {
        if ((uintptr_t)address - (uintptr_t)region->start < region->slices * HH_SLICE)
            return true;
    }
    return false;
}

static struct hh_region *vacant_record(void) {
    struct hh_region *_Atomic *link = &first_region;
    while (*link && (*link)->slices)
        link = &(*link)->next;
    if (!*link)
        *link = hh_permanent(sizeof **link, HH_USE_METADATA);
    return *link;
}

static char *map_region(size_t bytes) {
    char *start = hh_map(bytes, HH_HUGE_PAGE, HH_USE_HEAP);
    if (start && !hh_page_map_cover(start, bytes)) {
        hh_unmap(start, bytes, HH_USE_HEAP);
        return NULL;
    }
    if (start)
        hh_huge_withdraw(start, bytes);
    return start;
}

bool hh_region_add(size_t slices) {
    struct hh_region *region = vacant_record();
    if (!region)
        return false;
    size_t least = hh_align_up(slices * HH_SLICE, HH_HUGE_PAGE);
    size_t bytes = HH_MAX(HH_MAX(hh_mapped_bytes(HH_USE_HEAP), FIRST_REGION), 4 * least);
    bytes = hh_align_up(HH_MIN(bytes, HH_REGION_MAX), HH_HUGE_PAGE);
    char *start;
    while (!(start = map_region(bytes))) {
        if (bytes == least)
            return false;
        bytes = HH_MAX(hh_align_up(bytes / 4, HH_HUGE_PAGE), least);
    }
    region->start = start;
    region->slices = bytes / HH_SLICE;
    hh_run_release((struct hh_run){start, region}, region->slices, false);
    return true;
}

bool hh_regions_drop_unused(void) {
    bool dropped = false;
    for (struct hh_region *region = first_region; region; region = region->next) {
        size_t slices = region->slices;
        if (!slices || region->count[HH_FREE] < slices || region->count[HH_DIRTY])
            continue;
        hh_run_claim((struct hh_run){region->start, region}, slices);
        region->slices = 0;
        hh_unmap(region->start, slices * HH_SLICE, HH_USE_HEAP);
        dropped = true;
    }
    return dropped;
}

struct hh_run hh_regions_find(enum hh_slice_set set, size_t slices, size_t alignment) {
    for (struct hh_region *region = first_region; region; region = region->next) {
        if (region->count[set] < slices || region->longest_run[set] < slices)
            continue;
        size_t first = hh_bits_find_run(region->bits[set], region->slices, slices, alignment);
        if (first < region->slices)
            return (struct hh_run){region->start + first * HH_SLICE, region};
        if (alignment == 1)
            region->longest_run[set] = slices - 1;
    }
    return (struct hh_run){0};
}

struct hh_run hh_regions_last_dirty(size_t *slices) {
    struct hh_region *last = NULL;
    for (struct hh_region *region = first_region; region; region = region->next) {
        if (region->count[HH_DIRTY])
            last = region;
    }
    if (!last)
        return (struct hh_run){0};
    size_t end = hh_bits_last(last->bits[HH_DIRTY], last->slices, true);
    size_t first = hh_bits_last(last->bits[HH_DIRTY], end, false);
    // A cut within a huge page would break it up, and free none of it until memory is short.
    first = HH_MAX(first, (end - HH_MIN(end, *slices)) & ~(HH_HUGE_PAGE / HH_SLICE - 1));
    *slices = end - first;
    return (struct hh_run){last->start + first * HH_SLICE, last};
}

static size_t first_slice(struct hh_run run) {
    return (size_t)(run.start - run.region->start) / HH_SLICE;
}

bool hh_run_is_free(struct hh_run run, size_t slices) {
    size_t end = first_slice(run) + slices;
    return end <= run.region->slices &&
           hh_bits_next(run.region->bits[HH_FREE], first_slice(run), end, false) == end;
}

size_t hh_run_claim(struct hh_run run, size_t slices) {
    struct hh_region *region = run.region;
    region->count[HH_FREE] -=
        hh_bits_assign(region->bits[HH_FREE], first_slice(run), slices, false);
    size_t dirty = hh_bits_assign(region->bits[HH_DIRTY], first_slice(run), slices, false);
    region->count[HH_DIRTY] -= dirty;
    return dirty;
}

void hh_run_release(struct hh_run run, size_t slices, bool dirty) {
    for (int set = HH_FREE; set <= (dirty ? HH_DIRTY : HH_FREE); set++) {
        run.region->count[set] +=
            hh_bits_assign(run.region->bits[set], first_slice(run), slices, true);
        run.region->longest_run[set] = SIZE_MAX;
    }
}
