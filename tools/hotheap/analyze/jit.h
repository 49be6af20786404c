// How much of a column falls in generated code, and in which.
#pragma once

#include "model/profile.h"

struct jit_share {
    const char *name;
    double value;
    GArray *parts; // struct jit_share, or NULL: of a helper, the deeper functions that it is in
};

struct jit_row {
    const struct translation *translation;
    const char *kind; // the translation's own, or what its name says, or "unknown"
    double value;
    double self;     // the part of `value` that is in the translation itself
    GArray *helpers; // struct jit_share: the rest, by the function that the translation called
};

// Every array is in order of value, largest first.
struct jit_split {
    double total, translated;
    double unnamed;          // in generated code that no map names
    GArray *kinds, *regions; // struct jit_share; there are no regions unless a translation has one
    GArray *rows;            // struct jit_row
};

// A sample counts for the translation that it was taken in or, if `inclusive`, for the innermost
// one on its stack. The profile must be named.
struct jit_split *jit_split_new(const struct profile *profile, const struct column *column,
                                bool inclusive);
void jit_split_free(struct jit_split *split);
typedef struct jit_split JitSplit;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JitSplit, jit_split_free)
