// Names for generated code: perf-PID.map, and the table of translations that --jit-map takes.
#pragma once

#include "format/span.h"
#include "model/profile.h"

struct jit_map;

struct jit_map *jit_map_new(void);
void jit_map_free(struct jit_map *map);
typedef struct jit_map JitMap;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JitMap, jit_map_free)

// Both add entries, which cover any earlier ones at their addresses. A perf map is written by a
// running program, so its bad lines are passed over, and the number of good ones is returned.
size_t jit_map_add_perf_map(struct jit_map *map, struct span text);
bool jit_map_add_table(struct jit_map *map, struct span text, GError **error);

// The entry at an address, or NULL. It and its name, which is not interned, belong to the map.
const struct translation *jit_map_find(const struct jit_map *map, uint64_t address);

// Names every location whose address the map covers. A map that covers none adds a note.
void jit_map_apply(const struct jit_map *map, struct profile *profile);

// Makes a location part of a translation, whose name need not be interned, and names it so.
void jit_name_location(struct catalog *catalog, uint32_t location, struct translation translation);

// The kind of code that V8's marker in a name stands for, such as "optimized"; NULL without one.
const char *jit_kind_of_name(const char *name);

// Whether a module's path, which may be NULL, is one that we or perf give to generated code.
bool jit_is_module(const char *path);
