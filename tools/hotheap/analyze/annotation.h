// Where in a function its value arises: by source line and by instruction. listing.h adds the text.
#pragma once

#include "analyze/measure.h"

// As elsewhere, a recursive stack counts once in each cumulative value.
struct annotated_line {
    const char *file; // NULL if unknown
    uint32_t line;
    struct amount flat, cum;
};

struct annotated_address {
    uint32_t module;
    uint64_t offset;
    struct amount flat, cum; // an instruction of an inlined callee is flat here too
};

struct annotation {
    const char *name; // the site's name in a tree by function
    struct amount flat, cum;
    GArray *lines;     // struct annotated_line, by file and line
    GArray *addresses; // struct annotated_address, by module and offset
};

// The annotations of the functions that `wanted` accepts and that have a value, largest flat value
// first. It is asked once for each function of the catalog, with the interned name to be shown.
// One call is one pass over the stacks, however many are wanted. The array owns its elements.
GPtrArray *annotations_new(const struct catalog *catalog, const struct measure *measure,
                           bool full_names, bool (*wanted)(const char *name, void *context),
                           void *context);
