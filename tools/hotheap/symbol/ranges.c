#include "symbol/ranges.h"

#include <glib.h>

void ranges_add(struct ranges *set, uint64_t start, uint64_t end, uint64_t item) {
    if (set->count == set->capacity) {
        set->capacity = MAX(4, 2 * set->capacity);
        set->ranges = g_renew(struct range, set->ranges, set->capacity);
    }
    set->ranges[set->count++] = (struct range){.start = start, .end = end, .item = item};
}

static int compare_ranges(const void *left, const void *right) {
    const struct range *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->item < b->item) - (a->item > b->item);
}

void ranges_sort(struct ranges *set) {
    if (set->count > 1)
        qsort(set->ranges, set->count, sizeof *set->ranges, compare_ranges);
    uint64_t reach = 0;
    for (size_t i = 0; i < set->count; i++)
        set->ranges[i].reach = reach = MAX(reach, set->ranges[i].end);
}

void ranges_clear(struct ranges *set) {
    g_free(set->ranges);
    *set = (struct ranges){0};
}

const struct range *ranges_find(const struct ranges *set, uint64_t address) {
    size_t low = 0, high = set->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (set->ranges[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low > 0 && set->ranges[low - 1].reach > address; low--)
        if (set->ranges[low - 1].end > address)
            return &set->ranges[low - 1];
    return NULL;
}
