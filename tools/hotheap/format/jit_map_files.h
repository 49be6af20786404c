#pragma once

#include "format/jit_map.h"

// Reads perf maps and then tables of translations, which may be compressed, into one map. Each list
// ends with NULL, or is NULL.
struct jit_map *jit_map_load(char **perf_maps, char **tables, GError **error);
