#include "analyze/annotation.h"

enum tally_kind { TALLY_FUNCTION, TALLY_LINE, TALLY_ADDRESS, TALLY_KINDS };

// A function, or one of its lines or addresses.
struct tally {
    const char *function;
    enum tally_kind kind;
    uint64_t place, position; // a file and a line, or a module and an offset
    struct amount flat, cum;
    uint32_t open;      // how many of its frames are on the stack being visited
    uint32_t last_leaf; // the node that last added to `flat`
};

// The stacks, without the locations that hold no wanted function. Node 0 is the root.
struct stack_node {
    struct amount self, total;
    uint32_t location, parent, first_child, next_sibling;
    bool used;
};

struct pass {
    const struct catalog *catalog;
    const char **names; // by function; NULL unless wanted
    struct stack_node *nodes;
    GHashTable *tallies;
    struct tally *(*by_frame)[TALLY_KINDS];
};

static guint hash_tally(const void *key) {
    const struct tally *tally = key;
    return ((uintptr_t)tally->function * 31 + tally->place) * 31 + tally->position;
}

static gboolean equal_tallies(const void *left, const void *right) {
    const struct tally *a = left, *b = right;
    return a->function == b->function && a->kind == b->kind && a->place == b->place &&
           a->position == b->position;
}

static struct tally *find_tally(struct pass *pass, struct tally key) {
    struct tally *tally = g_hash_table_lookup(pass->tallies, &key);
    if (!tally)
        g_hash_table_add(pass->tallies, tally = g_memdup2(&key, sizeof key));
    return tally;
}

// The tallies that one frame of a location adds to, or NULL if its function is not wanted.
static struct tally **frame_tallies(struct pass *pass, const struct location *location,
                                    uint32_t depth) {
    const struct frame *frame = &pass->catalog->frames[location->first_frame + depth];
    struct tally **tallies = pass->by_frame[location->first_frame + depth];
    struct tally key = {.function = pass->names[frame->function]};
    if (!key.function)
        return NULL;
    if (!tallies[TALLY_FUNCTION]) {
        const uint64_t places[] = {0, (uintptr_t)frame->file, location->module};
        const uint64_t positions[] = {0, frame->line, location->offset};
        for (key.kind = 0; key.kind < TALLY_KINDS; key.kind++) {
            key.place = places[key.kind];
            key.position = positions[key.kind];
            tallies[key.kind] = find_tally(pass, key);
        }
    }
    return tallies;
}

static void visit(struct pass *pass, uint32_t node, bool entering) {
    const struct location *location = &pass->catalog->locations[pass->nodes[node].location];
    for (uint32_t depth = 0; depth < location->frame_count; depth++) {
        struct tally **tallies = frame_tallies(pass, location, depth);
        for (int kind = 0; tallies && kind < TALLY_KINDS; kind++) {
            struct tally *tally = tallies[kind];
            if (!entering) {
                tally->open--;
                continue;
            }
            if (tally->open++ == 0)
                amount_add(&tally->cum, pass->nodes[node].total);
            if ((depth == 0 || kind == TALLY_ADDRESS) && tally->last_leaf != node)
                amount_add(&tally->flat, pass->nodes[node].self);
            tally->last_leaf = node;
        }
    }
}

static bool *find_wanted_locations(const struct pass *pass) {
    const struct catalog *catalog = pass->catalog;
    bool *wanted = g_new0(bool, catalog->location_count);
    for (uint32_t id = 0; id < catalog->location_count; id++)
        for (uint32_t i = 0; i < catalog->locations[id].frame_count; i++)
            wanted[id] |= pass->names[catalog_frames(catalog, id)[i].function] != NULL;
    return wanted;
}

static void weigh_stacks(struct pass *pass, const struct measure *measure) {
    const struct catalog *catalog = pass->catalog;
    g_autofree bool *wanted = find_wanted_locations(pass);
    // By node of the catalog: its own stack_node, or that of the nearest caller that has one.
    g_autofree uint32_t *nearest = g_new0(uint32_t, catalog->node_count);
    struct stack_node *nodes = pass->nodes = g_new0(struct stack_node, catalog->node_count);
    uint32_t count = 1;
    for (uint32_t id = ROOT_NODE + 1; id < catalog->node_count; id++) {
        nearest[id] = nearest[catalog->nodes[id].parent];
        if (wanted[catalog->nodes[id].location]) {
            nodes[count].location = catalog->nodes[id].location;
            nodes[count].parent = nearest[id];
            nearest[id] = count++;
        }
    }
    for (uint32_t sample = 0; sample < measure->length; sample++) {
        if (amount_is_empty(measure->samples[sample]))
            continue;
        uint32_t leaf = catalog->samples[sample].node;
        struct stack_node *node = &nodes[nearest[leaf]];
        if (wanted[catalog->nodes[leaf].location])
            amount_add(&node->self, measure->samples[sample]);
        amount_add(&node->total, measure->samples[sample]);
        node->used = true;
    }
    for (uint32_t id = count - 1; id > ROOT_NODE; id--) {
        if (!nodes[id].used)
            continue;
        struct stack_node *parent = &nodes[nodes[id].parent];
        amount_add(&parent->total, nodes[id].total);
        parent->used = true;
        nodes[id].next_sibling = parent->first_child;
        parent->first_child = id;
    }
}

static void walk_stacks(struct pass *pass) {
    for (uint32_t node = pass->nodes[ROOT_NODE].first_child; node != ROOT_NODE;) {
        visit(pass, node, true);
        uint32_t next = pass->nodes[node].first_child;
        for (; !next && node != ROOT_NODE; node = pass->nodes[node].parent) {
            visit(pass, node, false);
            next = pass->nodes[node].next_sibling;
        }
        node = next;
    }
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

// A function comes first, and then its lines and its addresses in order.
static int compare_tallies(const void *left, const void *right) {
    const struct tally *a = *(struct tally *const *)left, *b = *(struct tally *const *)right;
    if (a->function != b->function || a->kind != b->kind)
        return strcmp(a->function, b->function) ?: COMPARE(a->kind, b->kind);
    if (a->kind == TALLY_LINE && a->place != b->place)
        return g_strcmp0((const char *)a->place, (const char *)b->place);
    return COMPARE(a->place, b->place) ?: COMPARE(a->position, b->position);
}

static int compare_annotations(const void *left, const void *right) {
    const struct annotation *a = *(void *const *)left, *b = *(void *const *)right;
    return COMPARE(fabs(b->flat.value), fabs(a->flat.value))
               ?: COMPARE(fabs(b->cum.value), fabs(a->cum.value));
}

static void free_annotation(void *data) {
    struct annotation *annotation = data;
    g_array_unref(annotation->lines);
    g_array_unref(annotation->addresses);
    g_free(annotation);
}

static void add_tally(GPtrArray *annotations, const struct tally *tally) {
    if (tally->kind == TALLY_FUNCTION) {
        struct annotation annotation = {
            tally->function, tally->flat, tally->cum,
            g_array_new(false, false, sizeof(struct annotated_line)),
            g_array_new(false, false, sizeof(struct annotated_address))};
        g_ptr_array_add(annotations, g_memdup2(&annotation, sizeof annotation));
        return;
    }
    struct annotation *annotation = annotations->pdata[annotations->len - 1];
    struct annotated_line line = {(char *)tally->place, tally->position, tally->flat, tally->cum};
    struct annotated_address address = {tally->place, tally->position, tally->flat, tally->cum};
    if (tally->kind == TALLY_LINE)
        g_array_append_val(annotation->lines, line);
    else
        g_array_append_val(annotation->addresses, address);
}

GPtrArray *annotations_new(const struct catalog *catalog, const struct measure *measure,
                           bool full_names, bool (*wanted)(const char *name, void *context),
                           void *context) {
    struct pass pass = {
        .catalog = catalog,
        .names = g_new0(const char *, catalog->function_count),
        .tallies = g_hash_table_new_full(hash_tally, equal_tallies, g_free, NULL),
        .by_frame = g_malloc0_n(catalog->frame_count, sizeof *pass.by_frame),
    };
    for (uint32_t id = 0; id < catalog->function_count; id++) {
        const struct function *function = &catalog->functions[id];
        const char *name = full_names ? function->full_name : function->short_name;
        pass.names[id] = name && wanted(name, context) ? name : NULL;
    }
    weigh_stacks(&pass, measure);
    walk_stacks(&pass);

    guint count;
    g_autofree void **tallies = g_hash_table_get_keys_as_array(pass.tallies, &count);
    qsort(tallies, count, sizeof *tallies, compare_tallies);
    GPtrArray *annotations = g_ptr_array_new_with_free_func(free_annotation);
    for (guint i = 0; i < count; i++)
        add_tally(annotations, tallies[i]);
    g_ptr_array_sort(annotations, compare_annotations);

    g_hash_table_unref(pass.tallies);
    g_free(pass.by_frame);
    g_free(pass.nodes);
    g_free(pass.names);
    return annotations;
}
