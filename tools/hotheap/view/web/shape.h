// The call tree as the page has it: in depth-first order, and with less detail if it must be.
//
// A stack that is shortened keeps its outer frames and its leaf, with one frame "[left out]" in
// place of the rest. So totals, and the values of functions by themselves, stay right.
#pragma once

#include "analyze/tree.h"

#define NO_CELL UINT32_MAX

struct shape_node {
    uint32_t site; // of the tree, or tree->site_count for what is left out
    uint32_t depth;
    uint32_t cell_count; // one for each thread and label with which a stack ends here
};

struct shape_tag {
    const char *thread, *label;
};

struct shape {
    const struct tree *tree;
    struct shape_node *nodes;
    uint32_t node_count;
    GArray *tags;      // struct shape_tag
    GArray *cell_tags; // uint32_t, by cell; cells are in the order of their nodes
    uint32_t *cells;   // by sample; NO_CELL for one that never has a value
    bool *shortened;   // by sample
    bool *leafless;    // by sample: shortened so far that its leaf is gone too
    uint32_t stack_count, shortened_count, leafless_count; // count samples
};

// Takes the samples whose `importance` (floats) is above 0, adding them to the tree. Only about
// `detail` nodes and at least as many leaves, the most important, stay as they are.
struct shape *shape_new(struct tree *tree, const GArray *importance, uint32_t detail);
void shape_free(struct shape *shape);
typedef struct shape Shape;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Shape, shape_free)
