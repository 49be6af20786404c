// Who calls whom, and how much goes through each call.
#pragma once

#include "analyze/table.h"

struct edge {
    uint32_t caller, callee; // sites; they differ, as direct recursion has no edge
    struct amount amount;    // a stack that makes the call twice counts once
    double width;            // as in struct weights
    bool indirect;           // some of it passes through sites that were left out
};

// What a picture has room for. Fractions are of the measure's total or, for a change, of its
// growth and shrinkage together.
struct callgraph_limits {
    uint32_t node_count; // 0 for any number
    double node_fraction, edge_fraction;
};
#define CALLGRAPH_DEFAULT_LIMITS                                                                   \
    { .node_count = 60, .node_fraction = 0.005, .edge_fraction = 0.001 }

struct callgraph {
    GArray *rows;  // struct row, by flat value
    GArray *edges; // struct edge, largest magnitude first
    uint32_t sites_left_out;
};

// With NULL for `limits`, every site and every call that has a value is there.
struct callgraph *callgraph_new(const struct weights *weights,
                                const struct callgraph_limits *limits);
void callgraph_free(struct callgraph *graph);
typedef struct callgraph Callgraph;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Callgraph, callgraph_free)
