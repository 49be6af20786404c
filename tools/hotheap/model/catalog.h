// Everything in a profile except its numbers: modules, functions, locations, stacks and the keys
// of samples. Entries are interned and never removed, so an id is a stable index, and profiles
// that share a catalog (two sides of a diff, the dumps of a series) agree on every id.
//
// Every string here comes from intern(): compare with ==, never free. NULL means none.
// Adding an entry may move its array, so hold ids rather than pointers across such calls.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "model/intern.h"

// Entry 0 of modules, locations, nodes and translations is a blank that stands for "none".
enum { NO_MODULE = 0, NO_LOCATION = 0, ROOT_NODE = 0, NO_TRANSLATION = 0 };

#define DELETED_SUFFIX " (deleted)" // what the kernel adds to the path of a file that is gone

// A mapped file. Its identity is its build id or, without one, its path.
struct module {
    const char *path;
    const char *build_id; // lower-case hexadecimal
    bool is_program;      // the main executable of some process
    // Where it was first seen: [start, limit) held the file from `offset` on. Zero if unknown.
    uint64_t start, limit, offset;
};

// Identified by its raw name. The other two equal it until symbol/ demangles them.
struct function {
    const char *raw_name, *full_name, *short_name;
    bool is_stand_in; // module+offset, for want of a file or symbols that may yet be found
};

// One function's share of a location; there are several where code was inlined.
struct frame {
    uint32_t function;
    uint32_t line; // 0 if unknown
    const char *file;
};

// One instruction. Readers have already moved return addresses back by one, into the call.
struct location {
    uint64_t offset;  // in the module's file; the address itself under NO_MODULE
    uint64_t address; // in the process where it was first seen
    uint32_t module;
    uint32_t translation;
    uint32_t first_frame, frame_count; // innermost first; none until it is named
    const char *stand_in; // the module+offset that its profile gave it, in case no file is found
};

// A stack is its leaf's node in a prefix tree. A parent's id is below its children's, so one
// pass up or down the ids visits the tree top down or bottom up.
struct node {
    uint32_t parent;
    uint32_t location;
};

#define CUT_STACK_NAME "[cut stack]" // stands in reports for the callers that a stack lacks

// What values are attributed to. A profile's columns are indexed by sample.
struct sample {
    uint32_t node; // ROOT_NODE for an empty stack
    bool cut;      // the stack ended before its true root
    const char *thread, *label, *command;
};

// A range of generated code.
struct translation {
    uint64_t start, size;
    const char *name, *kind, *region;
    uint64_t executions; // 0 if unknown
};

struct catalog {
    struct module *modules;
    struct function *functions;
    struct frame *frames;
    struct location *locations;
    struct node *nodes;
    struct sample *samples;
    struct translation *translations;
    uint32_t module_count, function_count, frame_count, location_count, node_count, sample_count,
        translation_count;
    struct catalog_indexes *indexes;
};

struct catalog *catalog_new(void);
struct catalog *catalog_ref(struct catalog *catalog);
void catalog_unref(struct catalog *catalog);

// Each of these returns the id of the entry, adding it if it is new. Strings that are passed
// directly may be any; those inside a struct must be interned already.
uint32_t catalog_module(struct catalog *catalog, const struct module *module);
uint32_t catalog_function(struct catalog *catalog, const char *raw_name);
uint32_t catalog_translation(struct catalog *catalog, const struct translation *translation);
uint32_t catalog_node(struct catalog *catalog, uint32_t parent, uint32_t location);
uint32_t catalog_sample(struct catalog *catalog, const struct sample *sample);

// A location for symbol/ to name. It is identified by module and offset, so ASLR cancels.
uint32_t catalog_location(struct catalog *catalog, uint32_t module, uint64_t offset,
                          uint64_t address);

// A location whose file names it. Its frames and translation are part of its identity; of `place`,
// only offset, address, module and translation are read, and all may be zero.
uint32_t catalog_named_location(struct catalog *catalog, const struct location *place,
                                const struct frame *frames, uint32_t frame_count);

// An instruction that symbol/ has named may be known with the same frames from a file that has
// names. Returns the one id that stands for both.
uint32_t catalog_twin_location(struct catalog *catalog, uint32_t id);

// Gives a location its frames, innermost first, in place of any that it had.
void catalog_set_frames(struct catalog *catalog, uint32_t location, const struct frame *frames,
                        uint32_t frame_count);

// The node of a whole stack, given leaf first. Faster than catalog_node for each frame.
uint32_t catalog_stack(struct catalog *catalog, const uint32_t *locations, uint32_t depth);

static inline const struct frame *catalog_frames(const struct catalog *catalog, uint32_t location) {
    return catalog->frames + catalog->locations[location].first_frame;
}
