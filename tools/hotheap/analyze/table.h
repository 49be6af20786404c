// Values by site and by stack: what top, diff and traces list.
#pragma once

#include "analyze/tree.h"

struct row {
    uint32_t site;
    struct amount flat; // in the site itself
    struct amount cum;  // with all that it calls; a recursive stack counts once
    double width;       // of `cum`, as in struct weights
};

// A row for each site, indexed by site. Free it with g_free.
struct row *table_by_site(const struct weights *weights);

enum row_order { ORDER_BY_FLAT, ORDER_BY_CUM };

// An array of struct row, largest magnitude first and then by name. It has every site of the
// tree; for a change, only those whose flat or cumulative value moved.
GArray *table_rows(const struct weights *weights, enum row_order order);

// The nodes (uint32_t) of the stacks whose own value is not zero, largest magnitude first.
// Follow `parent` from one to read its stack, leaf first.
GArray *table_stacks(const struct weights *weights);

enum { CHOSEN_STACKS = 3 };

// The stacks that end in one site and whose value is not zero.
struct stack_choice {
    uint32_t count;
    struct amount total;
    uint32_t nodes[CHOSEN_STACKS]; // of the largest, in order
};

// By site. Free it with g_free.
struct stack_choice *table_largest_stacks(const struct weights *weights);

// By site, the source line that adds most to its flat value; zero if unknown. Free it with g_free.
struct frame *table_busiest_lines(const struct weights *weights);

// Orders larger magnitudes first, and growth before equal shrinkage.
static inline int table_compare_values(double a, double b) {
    return fabs(a) != fabs(b) ? (fabs(a) < fabs(b) ? 1 : -1) : (a < b) - (a > b);
}

// For sorting an array of struct row, widest first.
static inline int table_compare_widths(gconstpointer a, gconstpointer b) {
    return table_compare_values(((const struct row *)a)->width, ((const struct row *)b)->width);
}
