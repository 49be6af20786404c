// An entry stands for a bundle of strands: the places in the tree that its path of sites leads to.
// Moving every strand one frame on and sorting them by site gives the entry's children, so only
// what is wide enough to show is ever built.
#include "analyze/outline.h"

#include "analyze/table.h"

struct strand {
    uint32_t node;
    double width;
    struct amount amount;
};

struct bundle {
    struct outline_entry entry;
    GArray *strands;
};

struct builder {
    const struct weights *weights;
    const struct outline_options *options;
    GArray *pending;      // bundles still to be listed, the next one last
    guint first_sibling;  // in `pending`, of the bundles being gathered
    uint32_t *bundle_of;  // by site: 1 + its place among those
    GArray *open_strands; // while looking for options->site: the strands on the current stack
};

static void gather(struct builder *builder, struct strand strand, uint32_t depth) {
    uint32_t site = builder->weights->tree->nodes[strand.node].site;
    if (strand.width == 0 && amount_is_empty(strand.amount))
        return;
    if (!builder->bundle_of[site]) {
        struct bundle fresh = {{.site = site, .depth = depth},
                               g_array_new(FALSE, FALSE, sizeof strand)};
        builder->bundle_of[site] = g_array_append_val(builder->pending, fresh)->len;
    }
    struct bundle *bundle =
        &g_array_index(builder->pending, struct bundle, builder->bundle_of[site] - 1);
    amount_add(&bundle->entry.total, strand.amount);
    bundle->entry.width += strand.width;
    g_array_append_val(bundle->strands, strand);
}

static struct strand subtree_strand(const struct weights *weights, uint32_t node) {
    return (struct strand){node, weights->width[node], weights->total[node]};
}

static struct strand stack_strand(const struct weights *weights, uint32_t node) {
    struct amount self = weights->self[node];
    return (struct strand){node, amount_is_zero(self) ? 0 : fabs(self.value), self};
}

static void gather_callees(struct builder *builder, uint32_t node, uint32_t depth) {
    const struct tree_node *nodes = builder->weights->tree->nodes;
    for (uint32_t child = nodes[node].first_child; child; child = nodes[child].next_sibling)
        gather(builder, subtree_strand(builder->weights, child), depth);
}

// The first to be listed goes last.
static int compare_bundles(gconstpointer left, gconstpointer right, gpointer context) {
    const struct builder *builder = context;
    const struct outline_entry *a = right, *b = left;
    const struct site *sites = builder->weights->tree->sites;
    int order = builder->options->by_name ? 0 : table_compare_values(a->width, b->width);
    return order ? order : strcmp(sites[a->site].name, sites[b->site].name);
}

// Drops the narrow bundles among those just gathered, and sorts the rest.
static void settle_siblings(struct builder *builder) {
    double least = builder->options->min_fraction * builder->weights->width[ROOT_NODE];
    struct bundle *bundles = (void *)builder->pending->data;
    guint first = builder->first_sibling, kept = first;
    for (guint i = first; i < builder->pending->len; i++) {
        builder->bundle_of[bundles[i].entry.site] = 0;
        if (bundles[i].entry.width > 0 && bundles[i].entry.width >= least)
            bundles[kept++] = bundles[i];
        else
            g_array_unref(bundles[i].strands);
    }
    if (kept > first + 1)
        g_qsort_with_data(bundles + first, kept - first, sizeof *bundles, compare_bundles, builder);
    g_array_set_size(builder->pending, kept);
}

static bool enter_seeking_site(uint32_t node, void *context) {
    struct builder *builder = context;
    const struct weights *weights = builder->weights;
    GArray *open = builder->open_strands;
    if (weights->tree->nodes[node].site == builder->options->site) {
        if (!builder->options->bottom_up) {
            gather(builder, subtree_strand(weights, node), 0);
            return false;
        }
        g_array_append_vals(open, &(struct strand){.node = node}, 1);
    }
    if (open->len > 0) {
        struct strand *innermost = &g_array_index(open, struct strand, open->len - 1);
        struct strand stack = stack_strand(weights, node);
        amount_add(&innermost->amount, stack.amount);
        innermost->width += stack.width;
    }
    return true;
}

static void leave_seeking_site(uint32_t node, void *context) {
    struct builder *builder = context;
    GArray *open = builder->open_strands;
    if (builder->weights->tree->nodes[node].site == builder->options->site) {
        gather(builder, g_array_index(open, struct strand, open->len - 1), 0);
        g_array_set_size(open, open->len - 1);
    }
}

static void gather_roots(struct builder *builder) {
    const struct weights *weights = builder->weights;
    if (builder->options->site) {
        tree_walk(weights->tree, enter_seeking_site, leave_seeking_site, builder);
    } else if (builder->options->bottom_up) {
        for (uint32_t node = 1; node < weights->length; node++)
            gather(builder, stack_strand(weights, node), 0);
    } else {
        gather_callees(builder, ROOT_NODE, 0);
    }
}

static void gather_children(struct builder *builder, struct bundle *bundle) {
    const struct outline_options *options = builder->options;
    uint32_t depth = bundle->entry.depth + 1;
    bool go_on = depth != options->max_depth;
    for (guint i = 0; i < bundle->strands->len; i++) {
        struct strand strand = g_array_index(bundle->strands, struct strand, i);
        if (options->bottom_up) {
            strand.node = builder->weights->tree->nodes[strand.node].parent;
            if (strand.node == ROOT_NODE)
                amount_add(&bundle->entry.self, strand.amount);
            else if (go_on)
                gather(builder, strand, depth);
        } else {
            amount_add(&bundle->entry.self, builder->weights->self[strand.node]);
            if (go_on)
                gather_callees(builder, strand.node, depth);
        }
    }
}

GArray *outline_entries(const struct weights *weights, const struct outline_options *options) {
    g_assert(weights->length == weights->tree->node_count);
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(struct bundle));
    g_autoptr(GArray) open_strands = g_array_new(FALSE, FALSE, sizeof(struct strand));
    g_autofree uint32_t *bundle_of = g_new0(uint32_t, weights->tree->site_count);
    struct builder builder = {weights, options, pending, 0, bundle_of, open_strands};
    gather_roots(&builder);
    settle_siblings(&builder);

    GArray *entries = g_array_new(FALSE, FALSE, sizeof(struct outline_entry));
    while (pending->len > 0) {
        builder.first_sibling = pending->len - 1;
        struct bundle bundle = g_array_index(pending, struct bundle, builder.first_sibling);
        g_array_set_size(pending, builder.first_sibling);
        gather_children(&builder, &bundle);
        settle_siblings(&builder);
        g_array_append_val(entries, bundle.entry);
        g_array_unref(bundle.strands);
    }
    return entries;
}
