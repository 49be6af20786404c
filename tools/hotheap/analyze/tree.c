#include "analyze/tree.h"

#include <inttypes.h>

#include "analyze/memo.h"

const char *const grouping_names[GROUPING_COUNT] = {"function", "line",   "file",  "address",
                                                    "module",   "thread", "label", "command"};

// A location's sites in `location_sites`, outermost first. A count of 0 means not yet known.
struct site_run {
    uint32_t first, count;
};

struct tree_indexes {
    bool full_names;
    GArray *sites;
    uint32_t node_capacity;
    GHashTable *site_by_name;
    // From (parent, site) to the node, for all but a parent's first child. Most nodes are only
    // children, and never pay for hashing.
    GHashTable *later_children;
    GArray *runs;           // struct site_run, by location
    GArray *location_sites; // uint32_t
    GArray *node_for[2];    // uint32_t, by node of the catalog; [1] is for stacks that were cut
    GArray *path;           // scratch: nodes of the catalog
};

struct tree *tree_new(struct catalog *catalog, enum grouping grouping, bool full_names) {
    struct tree_indexes *indexes = g_new(struct tree_indexes, 1);
    *indexes = (struct tree_indexes){.full_names = full_names,
                                     .sites = memo_new(struct site),
                                     .node_capacity = 1,
                                     .site_by_name = g_hash_table_new(NULL, NULL),
                                     .later_children = g_hash_table_new(pair_hash, NULL),
                                     .runs = memo_new(struct site_run),
                                     .location_sites = memo_new(uint32_t),
                                     .node_for = {memo_new(uint32_t), memo_new(uint32_t)},
                                     .path = memo_new(uint32_t)};
    struct tree *tree = g_new(struct tree, 1);
    *tree = (struct tree){.catalog = catalog_ref(catalog),
                          .grouping = grouping,
                          .sites = memo_cover(indexes->sites, 1),
                          .nodes = g_new0(struct tree_node, 1),
                          .site_count = 1,
                          .node_count = 1,
                          .indexes = indexes};
    tree->sites[0].name = intern("all");
    return tree;
}

void tree_free(struct tree *tree) {
    if (!tree)
        return;
    struct tree_indexes *indexes = tree->indexes;
    g_array_unref(indexes->sites);
    g_hash_table_unref(indexes->site_by_name);
    g_hash_table_unref(indexes->later_children);
    g_array_unref(indexes->runs);
    g_array_unref(indexes->location_sites);
    g_array_unref(indexes->node_for[0]);
    g_array_unref(indexes->node_for[1]);
    g_array_unref(indexes->path);
    g_free(indexes);
    g_free(tree->nodes);
    catalog_unref(tree->catalog);
    g_free(tree);
}

static uint32_t add_site(struct tree *tree, struct site site) {
    struct tree_indexes *indexes = tree->indexes;
    site.name = intern(site.name);
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(indexes->site_by_name, site.name));
    if (!id) {
        id = tree->site_count++;
        tree->sites = memo_cover(indexes->sites, tree->site_count);
        tree->sites[id] = site;
        g_hash_table_insert(indexes->site_by_name, (gpointer)site.name, GUINT_TO_POINTER(id));
    }
    return id;
}

static const char *function_name(const struct tree *tree, const struct frame *frame) {
    const struct function *function = &tree->catalog->functions[frame->function];
    return tree->indexes->full_names ? function->full_name : function->short_name;
}

static char *site_name(const struct tree *tree, const struct location *location,
                       const struct frame *frame) {
    const char *name = function_name(tree, frame);
    const char *module = tree->catalog->modules[location->module].path;
    bool has_file = frame->file && *frame->file;
    if (tree->grouping == BY_FILE)
        return g_strdup(has_file ? frame->file : "[no source file]");
    if (tree->grouping == BY_MODULE)
        return module ? g_path_get_basename(module) : g_strdup("[no module]");

    GString *text = g_string_new(NULL);
    if (tree->grouping == BY_ADDRESS && (module || location->offset)) {
        g_autofree char *base = module ? g_path_get_basename(module) : NULL;
        g_string_printf(text, "%s%s0x%" PRIx64, base ? base : "", base ? "+" : "",
                        location->offset);
        if (g_str_equal(text->str, name))
            return g_string_free(text, FALSE);
        g_string_append_c(text, ' ');
    }
    g_string_append(text, name);
    if (tree->grouping != BY_FUNCTION && has_file) {
        g_autofree char *base = g_path_get_basename(frame->file);
        g_string_append_printf(text, " %s:%u", base, frame->line);
    }
    return g_string_free(text, FALSE);
}

static struct site_run find_sites(struct tree *tree, uint32_t id) {
    const struct location *location = &tree->catalog->locations[id];
    const struct frame *frames = catalog_frames(tree->catalog, id);
    GArray *sites = tree->indexes->location_sites;
    struct site_run run = {sites->len, tree->grouping == BY_ADDRESS ? 1 : location->frame_count};
    g_assert(location->frame_count > 0);
    for (uint32_t i = run.count; i-- > 0;) {
        g_autofree char *name = site_name(tree, location, &frames[i]);
        uint32_t site = add_site(
            tree, (struct site){name, function_name(tree, &frames[i]), frames[i].file,
                                tree->catalog->modules[location->module].path, frames[i].line});
        g_array_append_val(sites, site);
    }
    return run;
}

static uint32_t add_child(struct tree *tree, uint32_t parent, uint32_t site) {
    struct tree_indexes *indexes = tree->indexes;
    uint32_t first = tree->nodes[parent].first_child;
    if (first) {
        if (tree->nodes[first].site == site)
            return first;
        gpointer found = g_hash_table_lookup(indexes->later_children, pair_key(parent, site));
        if (found)
            return GPOINTER_TO_UINT(found);
    }
    if (tree->node_count == indexes->node_capacity) {
        indexes->node_capacity *= 2;
        tree->nodes = g_renew(struct tree_node, tree->nodes, indexes->node_capacity);
    }
    uint32_t id = tree->node_count++;
    uint32_t *link = first ? &tree->nodes[first].next_sibling : &tree->nodes[parent].first_child;
    tree->nodes[id] = (struct tree_node){.parent = parent, .site = site, .next_sibling = *link};
    *link = id;
    if (first)
        g_hash_table_insert(indexes->later_children, pair_key(parent, site), GUINT_TO_POINTER(id));
    return id;
}

static uint32_t add_named_root(struct tree *tree, const char *name) {
    return add_child(tree, ROOT_NODE, add_site(tree, (struct site){.name = name}));
}

static uint32_t add_location(struct tree *tree, uint32_t node, uint32_t location) {
    struct site_run *run = &g_array_index(tree->indexes->runs, struct site_run, location);
    if (run->count == 0)
        *run = find_sites(tree, location);
    // A call within one file or module is no step in a tree of those.
    bool merge_repeats = tree->grouping == BY_FILE || tree->grouping == BY_MODULE;
    for (uint32_t i = 0; i < run->count; i++) {
        uint32_t site = g_array_index(tree->indexes->location_sites, uint32_t, run->first + i);
        if (!merge_repeats || tree->nodes[node].site != site)
            node = add_child(tree, node, site);
    }
    return node;
}

static uint32_t add_stack(struct tree *tree, const struct sample *sample) {
    const struct catalog *catalog = tree->catalog;
    struct tree_indexes *indexes = tree->indexes;
    uint32_t *node_for = memo_cover(indexes->node_for[sample->cut], catalog->node_count);
    if (node_for[sample->node])
        return node_for[sample->node];
    memo_cover(indexes->runs, catalog->location_count);

    uint32_t depth = 0, known = sample->node;
    for (; known != ROOT_NODE && !node_for[known]; known = catalog->nodes[known].parent) {
        uint32_t *path = memo_cover(indexes->path, depth + 1);
        path[depth++] = known;
    }
    uint32_t node = node_for[known];
    if (known == ROOT_NODE && sample->cut)
        node = add_named_root(tree, CUT_STACK_NAME);
    while (depth-- > 0) {
        uint32_t step = g_array_index(indexes->path, uint32_t, depth);
        node = node_for[step] = add_location(tree, node, catalog->nodes[step].location);
    }
    return node;
}

uint32_t tree_sample_node(struct tree *tree, uint32_t sample_id) {
    const struct sample *sample = &tree->catalog->samples[sample_id];
    switch (tree->grouping) {
    case BY_THREAD:
        return add_named_root(tree, sample->thread ? sample->thread : "[no thread name]");
    case BY_LABEL:
        return add_named_root(tree, sample->label ? sample->label : "[no label]");
    case BY_COMMAND:
        return add_named_root(tree, sample->command ? sample->command : "[no command]");
    default:
        return sample->node == ROOT_NODE ? add_named_root(tree, "[no stack]")
                                         : add_stack(tree, sample);
    }
}

const uint32_t *tree_location_sites(const struct tree *tree, uint32_t location, uint32_t *count) {
    struct site_run run = g_array_index(tree->indexes->runs, struct site_run, location);
    *count = run.count;
    return &g_array_index(tree->indexes->location_sites, uint32_t, run.first);
}

struct frame tree_sample_line(const struct tree *tree, uint32_t sample) {
    const struct catalog *catalog = tree->catalog;
    uint32_t node = catalog->samples[sample].node;
    if (tree->grouping != BY_FUNCTION || node == ROOT_NODE)
        return (struct frame){0};
    struct frame leaf = *catalog_frames(catalog, catalog->nodes[node].location);
    return leaf.file ? leaf : (struct frame){0};
}

struct weights *weights_new(struct tree *tree, const struct measure *measure) {
    g_autofree uint32_t *leaves = g_new0(uint32_t, measure->length);
    for (uint32_t i = 0; i < measure->length; i++)
        if (!amount_is_empty(measure->samples[i]))
            leaves[i] = tree_sample_node(tree, i);

    struct weights *weights = g_new(struct weights, 1);
    *weights = (struct weights){.tree = tree,
                                .measure = measure,
                                .length = tree->node_count,
                                .self = g_new0(struct amount, tree->node_count),
                                .total = g_new0(struct amount, tree->node_count),
                                .width = g_new0(double, tree->node_count)};
    for (uint32_t i = 0; i < measure->length; i++)
        if (leaves[i])
            amount_add(&weights->self[leaves[i]], measure->samples[i]);
    for (uint32_t node = tree->node_count - 1; node > ROOT_NODE; node--) {
        uint32_t parent = tree->nodes[node].parent;
        amount_add(&weights->total[node], weights->self[node]);
        amount_add(&weights->total[parent], weights->total[node]);
        if (!amount_is_zero(weights->self[node]))
            weights->width[node] += fabs(weights->self[node].value);
        weights->width[parent] += weights->width[node];
    }
    return weights;
}

void weights_free(struct weights *weights) {
    if (!weights)
        return;
    g_free(weights->self);
    g_free(weights->total);
    g_free(weights->width);
    g_free(weights);
}

// No recursion: a stack may be tens of thousands of frames deep.
void tree_walk(const struct tree *tree, bool (*enter)(uint32_t node, void *context),
               void (*leave)(uint32_t node, void *context), void *context) {
    const struct tree_node *nodes = tree->nodes;
    uint32_t node = nodes[ROOT_NODE].first_child;
    while (node != ROOT_NODE) {
        if (enter(node, context)) {
            if (nodes[node].first_child) {
                node = nodes[node].first_child;
                continue;
            }
            leave(node, context);
        }
        while (!nodes[node].next_sibling && (node = nodes[node].parent) != ROOT_NODE)
            leave(node, context);
        node = nodes[node].next_sibling;
    }
}
