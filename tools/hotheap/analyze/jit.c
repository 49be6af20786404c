#include "analyze/jit.h"

#include "format/jit_map.h"

// Who pays for a stack.
struct charge {
    uint32_t translation;
    uint32_t helper; // the location that the translation called; NO_LOCATION in the translation
};

static struct charge *charge_nodes(const struct catalog *catalog, bool inclusive) {
    struct charge *charges = g_new0(struct charge, catalog->node_count);
    for (uint32_t id = ROOT_NODE + 1; id < catalog->node_count; id++) {
        struct node node = catalog->nodes[id];
        struct charge caller = charges[node.parent];
        charges[id].translation = catalog->locations[node.location].translation;
        if (inclusive && charges[id].translation == NO_TRANSLATION)
            charges[id] = (struct charge){caller.translation, caller.helper ?: node.location};
    }
    return charges;
}

struct sum {
    double value;
    GHashTable *parts; // a further table of sums, or NULL
};

// A table of sums maps an interned name to a struct sum.
static GHashTable *sums_new(void) {
    return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

static struct sum *sums_add(GHashTable *sums, const char *name, double value) {
    struct sum *sum = g_hash_table_lookup(sums, name);
    if (!sum) {
        sum = g_new0(struct sum, 1);
        g_hash_table_insert(sums, (void *)name, sum);
    }
    sum->value += value;
    return sum;
}

static void clear_share(void *share) {
    g_clear_pointer(&((struct jit_share *)share)->parts, g_array_unref);
}

static int compare_shares(const void *left, const void *right) {
    const struct jit_share *a = left, *b = right;
    return a->value != b->value ? (a->value < b->value ? 1 : -1) : g_strcmp0(a->name, b->name);
}

// Frees the table.
static GArray *sums_sorted(GHashTable *sums) {
    GArray *shares = g_array_new(false, false, sizeof(struct jit_share));
    GHashTableIter each;
    g_hash_table_iter_init(&each, sums);
    for (void *name, *value; g_hash_table_iter_next(&each, &name, &value);) {
        const struct sum *sum = value;
        struct jit_share share = {name, sum->value, sum->parts ? sums_sorted(sum->parts) : NULL};
        g_array_append_val(shares, share);
    }
    g_array_set_clear_func(shares, clear_share);
    g_hash_table_unref(sums);
    g_array_sort(shares, compare_shares);
    return shares;
}

static int compare_rows(const void *left, const void *right) {
    const struct jit_row *a = left, *b = right;
    return compare_shares(&(struct jit_share){a->translation->name, a->value, NULL},
                          &(struct jit_share){b->translation->name, b->value, NULL});
}

static const char *outermost_function(const struct catalog *catalog, uint32_t location) {
    uint32_t count = catalog->locations[location].frame_count;
    return catalog->functions[catalog_frames(catalog, location)[count - 1].function].short_name;
}

struct tally {
    double value, self;
    GHashTable *helpers;
};

static void add_to_helper(struct tally *tally, const char *helper, const char *leaf, double value) {
    struct sum *sum = sums_add(tally->helpers, helper, value);
    if (leaf != helper) {
        sum->parts = sum->parts ?: sums_new();
        sums_add(sum->parts, leaf, value);
    }
}

static void add_rows(struct jit_split *split, const struct catalog *catalog,
                     const struct tally *tallies) {
    const char *unknown = intern("unknown");
    GHashTable *kinds = sums_new(), *regions = sums_new();
    for (uint32_t id = NO_TRANSLATION + 1; id < catalog->translation_count; id++) {
        if (!tallies[id].helpers)
            continue;
        const struct translation *translation = &catalog->translations[id];
        const char *kind = translation->kind ?: intern(jit_kind_of_name(translation->name ?: ""));
        struct jit_row row = {translation, kind ?: unknown, tallies[id].value, tallies[id].self,
                              sums_sorted(tallies[id].helpers)};
        g_array_append_val(split->rows, row);
        sums_add(kinds, row.kind, row.value);
        sums_add(regions, translation->region ?: unknown, row.value);
        split->translated += row.value;
    }
    if (g_hash_table_size(regions) == 1)
        g_hash_table_remove(regions, unknown);
    split->kinds = sums_sorted(kinds);
    split->regions = sums_sorted(regions);
    g_array_sort(split->rows, compare_rows);
}

struct jit_split *jit_split_new(const struct profile *profile, const struct column *column,
                                bool inclusive) {
    const struct catalog *catalog = profile->catalog;
    struct jit_split *split = g_new0(struct jit_split, 1);
    split->rows = g_array_new(false, false, sizeof(struct jit_row));
    g_autofree struct charge *charges = charge_nodes(catalog, inclusive);
    g_autofree struct tally *tallies = g_new0(struct tally, catalog->translation_count);

    for (uint32_t sample = 0; sample < column->length; sample++) {
        double value = column->values[sample];
        if (value == 0)
            continue;
        uint32_t node = catalog->samples[sample].node;
        struct charge charge = charges[node];
        split->total += value;
        if (charge.translation == NO_TRANSLATION) {
            uint32_t module = catalog->locations[catalog->nodes[node].location].module;
            split->unnamed += jit_is_module(catalog->modules[module].path) ? value : 0;
            continue;
        }
        struct tally *tally = &tallies[charge.translation];
        tally->helpers = tally->helpers ?: sums_new();
        tally->value += value;
        if (charge.helper == NO_LOCATION)
            tally->self += value;
        else
            add_to_helper(tally, outermost_function(catalog, charge.helper),
                          outermost_function(catalog, catalog->nodes[node].location), value);
    }
    add_rows(split, catalog, tallies);
    return split;
}

void jit_split_free(struct jit_split *split) {
    for (guint i = 0; i < split->rows->len; i++)
        g_array_unref(g_array_index(split->rows, struct jit_row, i).helpers);
    g_array_unref(split->rows);
    g_array_unref(split->kinds);
    g_array_unref(split->regions);
    g_free(split);
}
