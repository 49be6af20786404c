// The commands and modules in which each site of a tree ran. Sites are told apart by name alone,
// so a row such as `memcpy` or `main` may add up several of either.
#pragma once

#include "analyze/tree.h"

struct origin {
    const char *name; // of the one with most of the site's own value, then of its children's
    uint32_t count;   // 0 if the profile names none
};

struct origins {
    struct origin command, module;
};

// By site of a tree whose stacks are made of locations. Free it with g_free.
struct origins *origins_new(const struct weights *weights);
