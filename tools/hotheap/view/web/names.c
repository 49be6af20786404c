#include "view/web/names.h"

#include "analyze/memo.h"
#include "view/text.h"

// The page finds functions by name, so cutting one is a last resort.
enum { LONGEST_TEXT = 4096 };

json_t *names_text(const char *text) {
    g_autofree char *shown = text_name(text ? text : "", LONGEST_TEXT);
    return json_string(shown);
}

struct names *names_new(const struct tree *tree) {
    struct names *names = g_new(struct names, 1);
    *names = (struct names){json_array(), json_array(), memo_new(struct function_origin),
                            g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    // A function of the program may have the root's name, so that is not looked up.
    json_array_append_new(names->functions, names_text(tree->sites[0].name));
    memo_cover(names->origins, 1);
    json_array_append_new(names->paths, names_text(NULL));
    return names;
}

void names_free(struct names *names) {
    json_decref(names->functions);
    json_decref(names->paths);
    g_array_unref(names->origins);
    g_hash_table_unref(names->function_ids);
    g_hash_table_unref(names->path_ids);
    g_free(names);
}

static uint32_t number(json_t *texts, GHashTable *ids, const char *text) {
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(ids, text));
    if (!id) {
        id = json_array_size(texts);
        json_array_append_new(texts, names_text(text));
        g_hash_table_insert(ids, (gpointer)text, GUINT_TO_POINTER(id));
    }
    return id;
}

uint32_t names_path(struct names *names, const char *path) {
    return path ? number(names->paths, names->path_ids, path) : 0;
}

uint32_t names_function(struct names *names, const struct site *site) {
    const char *name = site->function ? site->function : site->name;
    uint32_t id = number(names->functions, names->function_ids, name);
    if (id == names->origins->len) {
        struct function_origin origin = {.name = name, .module = names_path(names, site->module)};
        origin.file = names_path(names, site->file);
        g_array_append_val(names->origins, origin);
    }
    return id;
}
