#include "analyze/table.h"

#include "analyze/memo.h"

struct summing {
    const struct weights *weights;
    struct row *rows;
    uint32_t *open; // by site: its frames on the stack being visited
};

static bool enter_node(uint32_t node, void *context) {
    struct summing *summing = context;
    const struct weights *weights = summing->weights;
    uint32_t site = weights->tree->nodes[node].site;
    struct row *row = &summing->rows[site];
    amount_add(&row->flat, weights->self[node]);
    if (summing->open[site]++ == 0) {
        amount_add(&row->cum, weights->total[node]);
        row->width += weights->width[node];
    }
    return true;
}

static void leave_node(uint32_t node, void *context) {
    struct summing *summing = context;
    summing->open[summing->weights->tree->nodes[node].site]--;
}

struct row *table_by_site(const struct weights *weights) {
    const struct tree *tree = weights->tree;
    g_assert(weights->length == tree->node_count);
    g_autofree uint32_t *open = g_new0(uint32_t, tree->site_count);
    struct summing summing = {weights, g_new0(struct row, tree->site_count), open};
    for (uint32_t site = 0; site < tree->site_count; site++)
        summing.rows[site].site = site;
    tree_walk(tree, enter_node, leave_node, &summing);
    return summing.rows;
}

struct ordering {
    const struct site *sites;
    enum row_order order;
};

static int compare_rows(gconstpointer left, gconstpointer right, gpointer context) {
    const struct row *a = left, *b = right;
    const struct ordering *ordering = context;
    int flat = table_compare_values(round(a->flat.value), round(b->flat.value));
    int cum = table_compare_values(round(a->cum.value), round(b->cum.value));
    if (flat || cum)
        return (ordering->order == ORDER_BY_FLAT && flat) || !cum ? flat : cum;
    return strcmp(ordering->sites[a->site].name, ordering->sites[b->site].name);
}

GArray *table_rows(const struct weights *weights, enum row_order order) {
    g_autofree struct row *all = table_by_site(weights);
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(struct row));
    for (uint32_t site = 1; site < weights->tree->site_count; site++)
        if (!weights->measure->is_change || !amount_is_zero(all[site].flat) ||
            !amount_is_zero(all[site].cum))
            g_array_append_val(rows, all[site]);
    g_array_sort_with_data(rows, compare_rows, &(struct ordering){weights->tree->sites, order});
    return rows;
}

static int compare_stacks(gconstpointer a, gconstpointer b, gpointer context) {
    const struct amount *self = context;
    return table_compare_values(self[*(const uint32_t *)a].value, self[*(const uint32_t *)b].value);
}

GArray *table_stacks(const struct weights *weights) {
    GArray *stacks = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t node = 1; node < weights->length; node++)
        if (!amount_is_zero(weights->self[node]))
            g_array_append_val(stacks, node);
    g_array_sort_with_data(stacks, compare_stacks, weights->self);
    return stacks;
}

struct stack_choice *table_largest_stacks(const struct weights *weights) {
    struct stack_choice *choices = g_new0(struct stack_choice, weights->tree->site_count);
    for (uint32_t node = 1; node < weights->length; node++) {
        if (amount_is_zero(weights->self[node]))
            continue;
        struct stack_choice *choice = &choices[weights->tree->nodes[node].site];
        uint32_t place = MIN(choice->count, CHOSEN_STACKS);
        for (; place > 0 && compare_stacks(&node, &choice->nodes[place - 1], weights->self) < 0;
             place--)
            if (place < CHOSEN_STACKS)
                choice->nodes[place] = choice->nodes[place - 1];
        if (place < CHOSEN_STACKS)
            choice->nodes[place] = node;
        choice->count++;
        amount_add(&choice->total, weights->self[node]);
    }
    return choices;
}

struct line_sum {
    uint32_t site;
    struct frame frame;
    double value;
};

struct frame *table_busiest_lines(const struct weights *weights) {
    struct tree *tree = weights->tree;
    const struct measure *measure = weights->measure;
    struct frame *lines = g_new0(struct frame, tree->site_count);
    g_autoptr(GHashTable) sums = g_hash_table_new_full(pair_hash, NULL, NULL, g_free);
    g_autofree double *flat = g_new0(double, tree->site_count);
    for (uint32_t i = 0; i < measure->length; i++) {
        if (measure->samples[i].value == 0)
            continue;
        struct frame leaf = tree_sample_line(tree, i);
        if (!leaf.line)
            continue;
        uint32_t node = tree_sample_node(tree, i), site = tree->nodes[node].site;
        struct line_sum *sum = g_hash_table_lookup(sums, pair_key(site, leaf.line));
        if (!sum) {
            sum = g_memdup2(&(struct line_sum){site, leaf, 0}, sizeof *sum);
            g_hash_table_insert(sums, pair_key(site, leaf.line), sum);
        }
        sum->value += measure->samples[i].value;
        flat[site] += measure->samples[i].value;
    }

    g_autofree double *most = g_new0(double, tree->site_count);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, sums);
    for (struct line_sum *sum; g_hash_table_iter_next(&iterator, NULL, (gpointer *)&sum);) {
        double toward_flat = flat[sum->site] < 0 ? -sum->value : sum->value;
        if (toward_flat > most[sum->site]) {
            most[sum->site] = toward_flat;
            lines[sum->site] = sum->frame;
        }
    }
    return lines;
}
