#include "model/catalog.h"

#include <string.h>

#include "model/index.h"

// Most nodes have one child and at most one sample. Those are found here, next to what was touched
// last, and only the others pay for a cache miss in an index.
struct node_links {
    uint32_t first_child, first_sample_plus_one;
};

// Stacks that follow each other in a file mostly share their outer frames.
enum { REMEMBERED_STEPS = 256 };
struct step {
    struct node from;
    uint32_t to;
};

struct catalog_indexes {
    struct index modules, functions, translations, locations, named_locations, nodes, samples;
    struct node_links *links;                 // by node
    struct step last_steps[REMEMBERED_STEPS]; // by level
};

// An array's capacity is the next power of two, so it is full when its count is one.
static inline void *with_room(void *array, uint32_t count, size_t entry_size) {
    if (G_LIKELY(count & (count - 1)))
        return array;
    return g_realloc_n(array, count ? (size_t)count * 2 : 1, entry_size);
}

#define APPEND(array, count, ...)                                                                  \
    do {                                                                                           \
        (array) = with_room(array, count, sizeof *(array));                                        \
        (array)[(count)++] = __VA_ARGS__;                                                          \
    } while (0)

static uint32_t hash_string(uint32_t hash, const char *interned) {
    return hash_mix(hash, (uintptr_t)interned);
}

static inline void append_node(struct catalog *catalog, struct node node) {
    uint32_t link_count = catalog->node_count;
    APPEND(catalog->indexes->links, link_count, (struct node_links){0});
    APPEND(catalog->nodes, catalog->node_count, node);
}

static void for_each_index(struct catalog_indexes *indexes, void (*visit)(struct index *)) {
    visit(&indexes->modules);
    visit(&indexes->functions);
    visit(&indexes->translations);
    visit(&indexes->locations);
    visit(&indexes->named_locations);
    visit(&indexes->nodes);
    visit(&indexes->samples);
}

struct catalog *catalog_new(void) {
    struct catalog *catalog = g_rc_box_new0(struct catalog);
    catalog->indexes = g_new0(struct catalog_indexes, 1);
    for_each_index(catalog->indexes, index_init);
    APPEND(catalog->modules, catalog->module_count, (struct module){0});
    APPEND(catalog->locations, catalog->location_count, (struct location){0});
    APPEND(catalog->translations, catalog->translation_count, (struct translation){0});
    append_node(catalog, (struct node){0});
    catalog->frames = g_new0(struct frame, 1); // so that catalog_frames never offsets NULL
    return catalog;
}

struct catalog *catalog_ref(struct catalog *catalog) {
    return g_rc_box_acquire(catalog);
}

static void clear_catalog(void *box) {
    struct catalog *catalog = box;
    for_each_index(catalog->indexes, index_clear);
    g_free(catalog->indexes->links);
    g_free(catalog->indexes);
    g_free(catalog->modules);
    g_free(catalog->functions);
    g_free(catalog->frames);
    g_free(catalog->locations);
    g_free(catalog->nodes);
    g_free(catalog->samples);
    g_free(catalog->translations);
}

void catalog_unref(struct catalog *catalog) {
    g_rc_box_release_full(catalog, clear_catalog);
}

static bool module_matches(const void *entries, uint32_t id, const void *key) {
    const struct module *known = (const struct module *)entries + id, *wanted = key;
    return known->build_id == wanted->build_id && (known->build_id || known->path == wanted->path);
}

uint32_t catalog_module(struct catalog *catalog, const struct module *module) {
    uint32_t hash = hash_string(0, module->build_id ? module->build_id : module->path);
    uint32_t id = index_intern(&catalog->indexes->modules, hash, module_matches, catalog->modules,
                               module, catalog->module_count);
    if (id == catalog->module_count)
        APPEND(catalog->modules, catalog->module_count, *module);
    catalog->modules[id].is_program |= module->is_program;
    return id;
}

static bool function_matches(const void *entries, uint32_t id, const void *key) {
    return ((const struct function *)entries)[id].raw_name == key;
}

uint32_t catalog_function(struct catalog *catalog, const char *raw_name) {
    const char *name = intern(raw_name);
    uint32_t id = index_intern(&catalog->indexes->functions, hash_string(0, name), function_matches,
                               catalog->functions, name, catalog->function_count);
    if (id == catalog->function_count)
        APPEND(catalog->functions, catalog->function_count,
               (struct function){name, name, name, false});
    return id;
}

static bool translation_matches(const void *entries, uint32_t id, const void *key) {
    const struct translation *known = (const struct translation *)entries + id, *wanted = key;
    return known->start == wanted->start && known->size == wanted->size &&
           known->name == wanted->name && known->kind == wanted->kind &&
           known->region == wanted->region;
}

uint32_t catalog_translation(struct catalog *catalog, const struct translation *translation) {
    uint32_t hash = hash_mix(hash_string(0, translation->name), translation->start);
    uint32_t id = index_intern(&catalog->indexes->translations, hash, translation_matches,
                               catalog->translations, translation, catalog->translation_count);
    if (id == catalog->translation_count)
        APPEND(catalog->translations, catalog->translation_count, *translation);
    return id;
}

static bool location_matches(const void *entries, uint32_t id, const void *key) {
    const struct location *known = (const struct location *)entries + id, *wanted = key;
    return known->offset == wanted->offset && known->module == wanted->module;
}

uint32_t catalog_location(struct catalog *catalog, uint32_t module, uint64_t offset,
                          uint64_t address) {
    struct location location = {.offset = offset, .address = address, .module = module};
    uint32_t id =
        index_intern(&catalog->indexes->locations, hash_mix(module, offset), location_matches,
                     catalog->locations, &location, catalog->location_count);
    if (id == catalog->location_count)
        APPEND(catalog->locations, catalog->location_count, location);
    return id;
}

struct named_location {
    struct location location;
    const struct frame *frames;
};

static bool named_location_matches(const void *entries, uint32_t id, const void *key) {
    const struct catalog *catalog = entries;
    const struct named_location *wanted = key;
    const struct location *known = &catalog->locations[id];
    return location_matches(catalog->locations, id, &wanted->location) &&
           known->translation == wanted->location.translation &&
           known->frame_count == wanted->location.frame_count &&
           (known->frame_count == 0 || memcmp(catalog_frames(catalog, id), wanted->frames,
                                              known->frame_count * sizeof(struct frame)) == 0);
}

static uint32_t intern_named(struct catalog *catalog, const struct named_location *key,
                             uint32_t new_id) {
    const struct location *place = &key->location;
    uint32_t hash = hash_mix(hash_mix(place->module, place->offset), place->translation);
    for (const struct frame *frame = key->frames; frame < key->frames + place->frame_count; frame++)
        hash =
            hash_mix(hash_string(hash, frame->file), (uint64_t)frame->function << 32 | frame->line);
    return index_intern(&catalog->indexes->named_locations, hash, named_location_matches, catalog,
                        key, new_id);
}

uint32_t catalog_twin_location(struct catalog *catalog, uint32_t id) {
    struct named_location key = {catalog->locations[id], catalog_frames(catalog, id)};
    return key.location.frame_count ? intern_named(catalog, &key, id) : id;
}

uint32_t catalog_named_location(struct catalog *catalog, const struct location *place,
                                const struct frame *frames, uint32_t frame_count) {
    struct named_location key = {*place, frames};
    key.location.frame_count = frame_count;
    uint32_t id = intern_named(catalog, &key, catalog->location_count);
    if (id == catalog->location_count) {
        APPEND(catalog->locations, catalog->location_count, key.location);
        catalog_set_frames(catalog, id, frames, frame_count);
    }
    return id;
}

void catalog_set_frames(struct catalog *catalog, uint32_t location, const struct frame *frames,
                        uint32_t frame_count) {
    catalog->locations[location].first_frame = catalog->frame_count;
    catalog->locations[location].frame_count = frame_count;
    for (uint32_t i = 0; i < frame_count; i++)
        APPEND(catalog->frames, catalog->frame_count, frames[i]);
}

static bool node_matches(const void *entries, uint32_t id, const void *key) {
    const struct node *known = (const struct node *)entries + id, *wanted = key;
    return known->parent == wanted->parent && known->location == wanted->location;
}

uint32_t catalog_node(struct catalog *catalog, uint32_t parent, uint32_t location) {
    struct node node = {parent, location};
    struct node_links *links = &catalog->indexes->links[parent];
    uint32_t id = links->first_child;
    if (id == ROOT_NODE)
        id = links->first_child = catalog->node_count;
    else if (catalog->nodes[id].location != location)
        id = index_intern(&catalog->indexes->nodes, hash_mix(parent, location), node_matches,
                          catalog->nodes, &node, catalog->node_count);
    if (id == catalog->node_count)
        append_node(catalog, node);
    return id;
}

uint32_t catalog_stack(struct catalog *catalog, const uint32_t *locations, uint32_t depth) {
    uint32_t node = ROOT_NODE;
    for (uint32_t level = 0; level < depth; level++) {
        uint32_t location = locations[depth - 1 - level];
        struct step *step = &catalog->indexes->last_steps[level % REMEMBERED_STEPS];
        if (step->from.parent != node || step->from.location != location)
            *step = (struct step){{node, location}, catalog_node(catalog, node, location)};
        node = step->to;
    }
    return node;
}

static bool sample_matches(const void *entries, uint32_t id, const void *key) {
    const struct sample *known = (const struct sample *)entries + id, *wanted = key;
    return known->node == wanted->node && known->cut == wanted->cut &&
           known->thread == wanted->thread && known->label == wanted->label &&
           known->command == wanted->command;
}

static uint32_t hash_sample(const struct sample *sample) {
    uint32_t hash = hash_string(sample->node, sample->thread);
    return hash_string(hash_string(hash, sample->label), sample->command);
}

uint32_t catalog_sample(struct catalog *catalog, const struct sample *sample) {
    struct node_links *links = &catalog->indexes->links[sample->node];
    if (links->first_sample_plus_one == 0)
        links->first_sample_plus_one = catalog->sample_count + 1;
    uint32_t id = links->first_sample_plus_one - 1;
    if (id < catalog->sample_count && !sample_matches(catalog->samples, id, sample))
        id = index_intern(&catalog->indexes->samples, hash_sample(sample), sample_matches,
                          catalog->samples, sample, catalog->sample_count);
    if (id == catalog->sample_count)
        APPEND(catalog->samples, catalog->sample_count, *sample);
    return id;
}
