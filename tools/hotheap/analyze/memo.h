// Arrays that remember a result for each id of a catalog that may still grow.
#pragma once

#include <glib.h>
#include <stdint.h>

// Entries start as zero.
#define memo_new(type) g_array_new(FALSE, TRUE, sizeof(type))

// Makes room for `count` ids and returns the entries, which may have moved.
static inline void *memo_cover(GArray *memo, uint32_t count) {
    if (memo->len < count)
        g_array_set_size(memo, count);
    return memo->data;
}

// A pair of ids as the key of a GHashTable that hashes with pair_hash.
static inline gpointer pair_key(uint32_t first, uint32_t second) {
    return GSIZE_TO_POINTER((gsize)first << 32 | second);
}

static inline guint pair_hash(gconstpointer key) {
    return GPOINTER_TO_SIZE(key) * 0x9e3779b97f4a7c15 >> 32;
}
