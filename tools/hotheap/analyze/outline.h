// The call tree cut down and sorted for display, from callers to callees or the other way up:
// what tree and flame draw.
#pragma once

#include "analyze/tree.h"

struct outline_options {
    bool bottom_up; // each entry's children are its callers
    // If not 0, the only entry at depth 0: top down, what this site calls from its outermost
    // frame in each stack; bottom up, who calls its innermost frame.
    uint32_t site;
    double min_fraction; // leaves out entries narrower than this part of all the stacks
    uint32_t max_depth;  // levels to keep; 0 for all
    bool by_name;        // the order of siblings; otherwise widest first
};

struct outline_entry {
    uint32_t site, depth;
    struct amount total;
    struct amount self; // of the stacks that go no further in this direction
    double width;       // as in struct weights
};

// An array of struct outline_entry, each followed by its descendants.
GArray *outline_entries(const struct weights *weights, const struct outline_options *options);
