// Numbers the functions and paths that a page mentions, as they come up.
#pragma once

#include <jansson.h>

#include "analyze/tree.h"

struct function_origin {
    const char *name;
    uint32_t module, file; // paths
};

struct names {
    json_t *functions; // 0 is the root
    json_t *paths;     // 0 is none
    GArray *origins;   // struct function_origin, by function
    GHashTable *function_ids, *path_ids;
};

struct names *names_new(const struct tree *tree);
void names_free(struct names *names);
typedef struct names Names;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Names, names_free)

uint32_t names_function(struct names *names, const struct site *site);
uint32_t names_path(struct names *names, const char *path);

// Any text of a profile, as text_name shows it; "" for NULL.
json_t *names_text(const char *text);
