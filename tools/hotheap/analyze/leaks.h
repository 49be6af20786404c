// Finds what keeps growing over a series of dumps. The dumps pass through one at a time, and
// memory follows the distinct stacks.
#pragma once

#include "analyze/tree.h"

enum { TREND_POINTS = 32 };

struct trend {
    struct amount growth;        // from the first dump to the last; `base` is the first value
    double points[TREND_POINTS]; // the lowest value in each equal stretch of the series
};

struct leaking_stack {
    uint32_t node; // in the tree
    struct trend trend;
};

// A site that allocates what leaks.
struct leak {
    uint32_t site;
    struct frame line;  // where its largest stack allocates; zero if unknown
    struct trend trend; // the sum of its stacks
    GArray *stacks;     // struct leaking_stack, largest growth first
};

struct leaks {
    const char *name, *unit; // of the measure
    uint32_t dump_count;
    uint32_t point_count;    // how many of a trend's points are in use
    double seconds;          // from the first dump to the last; 0 if the files do not say
    struct trend all;        // of everything that is live
    double highest;          // of the dumps' totals
    struct amount leaked;    // the growth of all the leaks
    GArray *found;           // struct leak, largest growth first; filled by leaks_finish
    struct measure *measure; // the growth of the leaking stacks; also set by leaks_finish
    struct leaks_state *state;
};

// The tree must outlive the result. A single dump has no trend: all that is live in it is found.
struct leaks *leaks_new(struct tree *tree, uint32_t dump_count);
void leaks_free(struct leaks *leaks);
typedef struct leaks Leaks;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Leaks, leaks_free)

// Takes the next dump, oldest first, and the measure of its live bytes or objects.
void leaks_add(struct leaks *leaks, const struct profile *dump, const struct measure *measure);
void leaks_finish(struct leaks *leaks);
