// The call tree that views read. Where the catalog's stacks are made of addresses, these are made
// of sites: functions, lines or whatever else the report groups by, with inlined calls as frames
// of their own. Sites are told apart by name, which is what matches two builds with each other.
//
// A tree holds no values, and only grows: one tree serves many measures over a catalog, such as
// every column or every dump of a series, and its ids hold across them.
#pragma once

#include "analyze/measure.h"

enum grouping {
    BY_FUNCTION,
    BY_LINE,
    BY_FILE,
    BY_ADDRESS,
    BY_MODULE,
    BY_THREAD, // from here on, a stack is one site deep
    BY_LABEL,
    BY_COMMAND,
    GROUPING_COUNT
};
extern const char *const grouping_names[GROUPING_COUNT]; // "function", "line", ...

struct site {
    const char *name; // interned, and as the profile has it: escape it for display
    // Where it was first seen. NULL or 0 if unknown.
    const char *function, *file, *module;
    uint32_t line;
};

// As in the catalog, a parent's id is below its children's. ROOT_NODE has site 0, which is no
// real site, and 0 ends a list of children. A stack that was cut hangs from a site CUT_STACK_NAME.
struct tree_node {
    uint32_t parent, site, first_child, next_sibling;
};

struct tree {
    struct catalog *catalog;
    enum grouping grouping;
    struct site *sites;
    struct tree_node *nodes;
    uint32_t site_count, node_count;
    struct tree_indexes *indexes;
};

// An empty tree over a catalog whose locations are named.
struct tree *tree_new(struct catalog *catalog, enum grouping grouping, bool full_names);
void tree_free(struct tree *tree);
typedef struct tree Tree;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tree, tree_free)

// The node of a sample's stack, added if it is new, which may move the arrays. Never ROOT_NODE.
uint32_t tree_sample_node(struct tree *tree, uint32_t sample_id);

// The sites of a location in a stack that the tree holds, outermost first.
const uint32_t *tree_location_sites(const struct tree *tree, uint32_t location, uint32_t *count);

// The source line of a sample's leaf, if the tree is by function and the line is known; else zero.
struct frame tree_sample_line(const struct tree *tree, uint32_t sample);

// A measure laid on a tree. The arrays are by node, for the nodes that the tree had at the time.
struct weights {
    struct tree *tree;
    const struct measure *measure;
    uint32_t length;
    struct amount *self;  // of the stack that ends at the node
    struct amount *total; // with all that is below it
    // The sum of the magnitudes of the stacks in `total`. It differs from the total's value where
    // growth meets shrinkage, and says how much room a node deserves.
    double *width;
};

// Adds the measure's stacks to the tree and weighs every node. The tree and the measure must
// outlive the weights, and weights are only good until the tree grows again.
struct weights *weights_new(struct tree *tree, const struct measure *measure);
void weights_free(struct weights *weights);
typedef struct weights Weights;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Weights, weights_free)

// Visits every node but the root, depth first, calling `enter` before its children and `leave`
// after them. If `enter` returns false, the children are skipped and `leave` is not called.
void tree_walk(const struct tree *tree, bool (*enter)(uint32_t node, void *context),
               void (*leave)(uint32_t node, void *context), void *context);
