#include "view/pprof_text.h"

#include <stdio.h>

#include "view/text.h"

static bool in_megabytes(const struct measure *measure, struct pprof_layout layout) {
    return g_str_equal(measure->unit, UNIT_BYTES) && !layout.show_bytes;
}

static void print_value(int width, const struct measure *measure, double value,
                        struct pprof_layout layout) {
    bool scaled = in_megabytes(measure, layout);
    printf("%*.*f ", width, scaled, scaled ? value / (1 << 20) : value);
}

static void print_share(double value, double total) {
    if (total != 0)
        printf("%5.1f%% ", value * 100 / total);
    else
        printf("%6s ", value == 0 ? "nan" : value > 0 ? "+inf" : "-inf");
}

void pprof_print_total(const struct measure *measure, double total, struct pprof_layout layout) {
    if (total == 0)
        return;
    fputs("Total: ", stdout);
    print_value(0, measure, total, layout);
    if (g_str_equal(measure->unit, UNIT_BYTES))
        fputs(layout.show_bytes ? "B" : "MB", stdout);
    else if (g_str_has_suffix(measure->name, "objects"))
        fputs("objects", stdout);
    else
        text_print_name(g_str_equal(measure->unit, UNIT_COUNT) ? measure->name : measure->unit);
    putchar('\n');
}

struct ordering {
    const struct site *sites;
    bool by_cum;
};

// By signed value, so that what shrank comes last.
static int compare_rows(const void *left, const void *right, void *context) {
    const struct ordering *ordering = context;
    const struct row *a = left, *b = right;
    double difference =
        ordering->by_cum ? b->cum.value - a->cum.value : b->flat.value - a->flat.value;
    if (difference != 0)
        return difference < 0 ? -1 : 1;
    return strcmp(ordering->sites[a->site].name, ordering->sites[b->site].name);
}

void pprof_print_rows(const struct weights *weights, struct pprof_layout layout) {
    const struct measure *measure = weights->measure;
    g_autoptr(GArray) rows = table_rows(weights, ORDER_BY_FLAT);
    g_array_sort_with_data(rows, compare_rows,
                           &(struct ordering){weights->tree->sites, layout.by_cum});
    double total = measure->total.value, running_sum = 0;
    for (uint32_t i = 0; i < MIN(rows->len, layout.max_rows); i++) {
        const struct row *row = &g_array_index(rows, struct row, i);
        if (row->flat.value == 0 && row->cum.value == 0)
            continue;
        running_sum += row->flat.value;
        print_value(8, measure, row->flat.value, layout);
        print_share(row->flat.value, total);
        print_share(running_sum, total);
        print_value(8, measure, row->cum.value, layout);
        print_share(row->cum.value, total);
        text_print_name(weights->tree->sites[row->site].name);
        putchar('\n');
    }
}

void pprof_print_stacks(const struct weights *weights) {
    const struct tree *tree = weights->tree;
    g_autoptr(GArray) leaves = table_stacks(weights);
    puts("Stacks:\n");
    for (uint32_t i = 0; i < leaves->len; i++) {
        uint32_t leaf = g_array_index(leaves, uint32_t, i);
        printf("%-8.0f ", weights->self[leaf].value);
        for (uint32_t node = leaf; node != ROOT_NODE; node = tree->nodes[node].parent) {
            fputs(node == leaf ? "" : "         ", stdout);
            text_print_name(tree->sites[tree->nodes[node].site].name);
            putchar('\n');
        }
        putchar('\n');
    }
}
