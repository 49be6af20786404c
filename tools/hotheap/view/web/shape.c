#include "view/web/shape.h"

#include "analyze/memo.h"

enum { FEWEST_LEAVES = 200 };

// The tree's nodes, then those that shortening adds. A parent comes before its children.
struct draft {
    GArray *nodes;     // struct tree_node, of which `parent` and `site` are used
    GHashTable *added; // from (parent, site)
};

struct ending {
    uint32_t node, tag, sample;
};

static int compare_descending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a < b) - (a > b);
}

// What a weight has to exceed to be among the `count` largest.
static double bar_for(const double *weights, uint32_t length, uint32_t count) {
    if (count >= length)
        return 0;
    g_autofree double *sorted = g_memdup2(weights, length * sizeof *weights);
    qsort(sorted, length, sizeof *sorted, compare_descending);
    return sorted[count];
}

static uint32_t added_child(struct draft *draft, uint32_t parent, uint32_t site) {
    uint32_t node = GPOINTER_TO_UINT(g_hash_table_lookup(draft->added, pair_key(parent, site)));
    if (!node) {
        node = draft->nodes->len;
        g_array_append_vals(draft->nodes, &(struct tree_node){.parent = parent, .site = site}, 1);
        g_hash_table_insert(draft->added, pair_key(parent, site), GUINT_TO_POINTER(node));
    }
    return node;
}

static void shorten(struct shape *shape, struct draft *draft, GArray *endings,
                    const GArray *importance, uint32_t detail) {
    const struct tree *tree = shape->tree;
    struct ending *ends = (void *)endings->data;
    g_autofree double *node_weights = g_new0(double, tree->node_count);
    g_autofree double *leaf_weights = g_new0(double, tree->site_count);
    for (guint i = 0; i < endings->len; i++) {
        node_weights[ends[i].node] += g_array_index(importance, float, ends[i].sample);
        leaf_weights[tree->nodes[ends[i].node].site] +=
            g_array_index(importance, float, ends[i].sample);
    }
    for (uint32_t node = tree->node_count - 1; node > ROOT_NODE; node--)
        node_weights[tree->nodes[node].parent] += node_weights[node];
    double node_bar = bar_for(node_weights, tree->node_count, detail);
    double leaf_bar = bar_for(leaf_weights, tree->site_count, MAX(detail, FEWEST_LEAVES));

    g_autofree uint32_t *nearest_kept = g_new0(uint32_t, tree->node_count);
    for (uint32_t node = 1; node < tree->node_count; node++)
        nearest_kept[node] =
            node_weights[node] > node_bar ? node : nearest_kept[tree->nodes[node].parent];
    for (guint i = 0; i < endings->len; i++) {
        uint32_t node = ends[i].node, kept = nearest_kept[node], site = tree->nodes[node].site;
        bool keeps_leaf = leaf_weights[site] > leaf_bar;
        if (kept == node || (keeps_leaf && kept == tree->nodes[node].parent))
            continue;
        uint32_t gap = added_child(draft, kept, tree->site_count);
        ends[i].node = keeps_leaf ? added_child(draft, gap, site) : gap;
        shape->shortened[ends[i].sample] = true;
        shape->leafless[ends[i].sample] = !keeps_leaf;
        shape->shortened_count++;
        shape->leafless_count += !keeps_leaf;
    }
}

// Puts the nodes that lead to an ending in depth-first order, and renumbers the endings' nodes.
static void order_nodes(struct shape *shape, const GArray *draft, GArray *endings) {
    const struct tree_node *nodes = (void *)draft->data;
    struct ending *ends = (void *)endings->data;
    g_autofree uint32_t *sizes = g_new0(uint32_t, draft->len);
    sizes[ROOT_NODE] = 1;
    for (guint i = 0; i < endings->len; i++)
        sizes[ends[i].node] = 1;
    for (uint32_t node = draft->len - 1; node > ROOT_NODE; node--)
        if (sizes[node])
            sizes[nodes[node].parent] = MAX(sizes[nodes[node].parent], 1) + sizes[node];

    shape->node_count = sizes[ROOT_NODE];
    shape->nodes = g_new0(struct shape_node, shape->node_count);
    g_autofree uint32_t *positions = g_new0(uint32_t, draft->len);
    g_autofree uint32_t *placed_below = g_new0(uint32_t, draft->len);
    for (uint32_t node = 1; node < draft->len; node++) {
        uint32_t parent = nodes[node].parent;
        if (!sizes[node])
            continue;
        positions[node] = positions[parent] + 1 + placed_below[parent];
        placed_below[parent] += sizes[node];
        shape->nodes[positions[node]] =
            (struct shape_node){nodes[node].site, shape->nodes[positions[parent]].depth + 1, 0};
    }
    for (guint i = 0; i < endings->len; i++)
        ends[i].node = positions[ends[i].node];
}

static int compare_endings(gconstpointer left, gconstpointer right) {
    const struct ending *a = left, *b = right;
    return a->node != b->node ? (a->node < b->node ? -1 : 1)
                              : (a->tag > b->tag) - (a->tag < b->tag);
}

static void number_cells(struct shape *shape, GArray *endings) {
    g_array_sort(endings, compare_endings);
    const struct ending *ends = (void *)endings->data;
    for (guint i = 0; i < endings->len; i++) {
        if (i == 0 || compare_endings(&ends[i - 1], &ends[i]) != 0) {
            g_array_append_val(shape->cell_tags, ends[i].tag);
            shape->nodes[ends[i].node].cell_count++;
        }
        shape->cells[ends[i].sample] = shape->cell_tags->len - 1;
    }
}

static uint32_t find_tag(GArray *tags, GHashTable *ids, const struct sample *sample) {
    gpointer key =
        pair_key(g_quark_from_string(sample->thread), g_quark_from_string(sample->label));
    gpointer id;
    if (g_hash_table_lookup_extended(ids, key, NULL, &id))
        return GPOINTER_TO_UINT(id);
    g_hash_table_insert(ids, key, GUINT_TO_POINTER(tags->len));
    g_array_append_vals(tags, &(struct shape_tag){sample->thread, sample->label}, 1);
    return tags->len - 1;
}

struct shape *shape_new(struct tree *tree, const GArray *importance, uint32_t detail) {
    struct shape *shape = g_new(struct shape, 1);
    *shape = (struct shape){.tree = tree,
                            .tags = memo_new(struct shape_tag),
                            .cell_tags = memo_new(uint32_t),
                            .cells = g_new0(uint32_t, importance->len),
                            .shortened = g_new0(bool, importance->len),
                            .leafless = g_new0(bool, importance->len)};
    g_autoptr(GArray) endings = memo_new(struct ending);
    g_autoptr(GHashTable) tag_ids = g_hash_table_new(pair_hash, NULL);
    for (uint32_t sample = 0; sample < importance->len; sample++) {
        shape->cells[sample] = NO_CELL;
        if (g_array_index(importance, float, sample) == 0)
            continue;
        struct ending ending = {tree_sample_node(tree, sample),
                                find_tag(shape->tags, tag_ids, &tree->catalog->samples[sample]),
                                sample};
        g_array_append_val(endings, ending);
    }
    shape->stack_count = endings->len;

    g_autoptr(GArray) nodes =
        g_array_append_vals(memo_new(struct tree_node), tree->nodes, tree->node_count);
    g_autoptr(GHashTable) added = g_hash_table_new(pair_hash, NULL);
    if (detail < tree->node_count)
        shorten(shape, &(struct draft){nodes, added}, endings, importance, detail);
    order_nodes(shape, nodes, endings);
    number_cells(shape, endings);
    return shape;
}

void shape_free(struct shape *shape) {
    g_free(shape->nodes);
    g_array_unref(shape->tags);
    g_array_unref(shape->cell_tags);
    g_free(shape->cells);
    g_free(shape->shortened);
    g_free(shape->leafless);
    g_free(shape);
}
