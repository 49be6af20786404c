#include "model/range_map.h"

// Ranges in a map never overlap, so overlapping can stand for being equal.
static int compare_ranges(const void *left, const void *right, G_GNUC_UNUSED void *context) {
    const struct address_range *a = left, *b = right;
    return a->end <= b->start ? -1 : a->start >= b->end;
}

GTree *range_map_new(void) {
    return g_tree_new_full(compare_ranges, NULL, g_free, NULL);
}

static void insert(GTree *map, struct address_range range) {
    if (range.start >= range.end)
        return;
    struct address_range *copy = g_memdup2(&range, sizeof range);
    g_tree_insert(map, copy, copy);
}

GTree *range_map_copy(GTree *map) {
    GTree *copy = range_map_new();
    for (GTreeNode *node = g_tree_node_first(map); node; node = g_tree_node_next(node))
        insert(copy, *(const struct address_range *)g_tree_node_key(node));
    return copy;
}

void range_map_add(GTree *map, struct address_range range) {
    if (range.start >= range.end)
        return;
    for (const struct address_range *covered; (covered = g_tree_lookup(map, &range));) {
        struct address_range before = *covered, after = *covered;
        before.end = range.start;
        after.start = range.end;
        g_tree_remove(map, covered);
        insert(map, before);
        insert(map, after);
    }
    insert(map, range);
}

const struct address_range *range_map_find(GTree *map, uint64_t address) {
    if (address == UINT64_MAX)
        return NULL;
    return g_tree_lookup(map, &(struct address_range){.start = address, .end = address + 1});
}
