#include "format/jit_map.h"

#include "format/reader.h"
#include "model/range_map.h"

struct jit_map {
    GTree *ranges;
    GPtrArray *entries; // struct translation
    GStringChunk *names;
};

struct jit_map *jit_map_new(void) {
    struct jit_map *map = g_new(struct jit_map, 1);
    *map = (struct jit_map){range_map_new(), g_ptr_array_new_with_free_func(g_free),
                            g_string_chunk_new(4096)};
    return map;
}

void jit_map_free(struct jit_map *map) {
    g_tree_unref(map->ranges);
    g_ptr_array_unref(map->entries);
    g_string_chunk_free(map->names);
    g_free(map);
}

static void add(struct jit_map *map, struct translation translation, struct span name) {
    translation.name = g_string_chunk_insert_len(map->names, name.start, (gssize)span_length(name));
    struct translation *entry = g_memdup2(&translation, sizeof translation);
    g_ptr_array_add(map->entries, entry);
    range_map_add(map->ranges, (struct address_range){.start = entry->start,
                                                      .end = entry->start + entry->size,
                                                      .value = entry});
}

size_t jit_map_add_perf_map(struct jit_map *map, struct span text) {
    size_t added = 0;
    for (struct span line; span_take_line(&text, &line);) {
        struct translation translation = {0};
        if (!span_take_hex(&line, &translation.start) || !span_take_hex(&line, &translation.size) ||
            span_is_empty(line) || !is_blank(*line.start))
            continue;
        span_skip_blanks(&line);
        add(map, translation, line);
        added++;
    }
    return added;
}

enum { START, END, NAME, KIND, REGION, COUNT, FIELD_LIMIT };

// Splits at tabs if there are any, so that names may hold spaces. Returns how many fields there
// are, up to one more than FIELD_LIMIT.
static size_t split_fields(struct span line, struct span fields[FIELD_LIMIT + 1]) {
    char separator = memchr(line.start, '\t', span_length(line)) ? '\t' : ' ';
    size_t count = 0;
    while (count <= FIELD_LIMIT && !span_is_empty(line)) {
        fields[count] = span_take_until(&line, separator);
        span_trim_end(&fields[count++]);
        span_skip_blanks(&line);
    }
    return count;
}

static bool is_address(struct span field, uint64_t *value) {
    return span_take_hex(&field, value) && span_is_empty(field);
}

// Returns what is wrong with the line, or NULL.
static const char *add_table_line(struct jit_map *map, struct span line) {
    struct span fields[FIELD_LIMIT + 1];
    size_t count = split_fields(line, fields);
    if (count < COUNT || count > FIELD_LIMIT)
        return "expected START END NAME KIND REGION [COUNT], with tabs between them if one holds "
               "a space";
    struct translation translation = {0};
    uint64_t end;
    if (!is_address(fields[START], &translation.start) || !is_address(fields[END], &end))
        return "START and END must be hexadecimal; a heading needs # before it";
    if (end <= translation.start)
        return "END must be above START; a perf map, which has sizes, goes to --perf-map";
    if (count > COUNT && !(span_take_decimal(&fields[COUNT], &translation.executions) &&
                           span_is_empty(fields[COUNT])))
        return "COUNT must be a whole number; put tabs between the fields if one holds a space";
    translation.size = end - translation.start;
    translation.kind = span_intern(fields[KIND]);
    translation.region = span_intern(fields[REGION]);
    add(map, translation, fields[NAME]);
    return NULL;
}

bool jit_map_add_table(struct jit_map *map, struct span text, GError **error) {
    for (struct span rest = text, line; span_take_line(&rest, &line);) {
        span_skip_blanks(&line);
        const char *problem =
            span_is_empty(line) || *line.start == '#' ? NULL : add_table_line(map, line);
        if (problem)
            return reader_fail(error, "line %zu: %s", span_line_number(text, line.start), problem);
    }
    return true;
}

const struct translation *jit_map_find(const struct jit_map *map, uint64_t address) {
    const struct address_range *range = range_map_find(map->ranges, address);
    return range ? range->value : NULL;
}

void jit_name_location(struct catalog *catalog, uint32_t location, struct translation translation) {
    const char *name = translation.name;
    translation.name = *name ? span_intern(span_of(name)) : intern("[unnamed]");
    struct frame frame = {.function = catalog_function(catalog, translation.name)};
    catalog_set_frames(catalog, location, &frame, 1);
    catalog->locations[location].translation = catalog_translation(catalog, &translation);
}

void jit_map_apply(const struct jit_map *map, struct profile *profile) {
    if (!map->entries->len)
        return;
    struct catalog *catalog = profile->catalog;
    size_t named = 0;
    for (uint32_t location = NO_LOCATION + 1; location < catalog->location_count; location++) {
        const struct translation *found = jit_map_find(map, catalog->locations[location].address);
        if (found) {
            jit_name_location(catalog, location, *found);
            named++;
        }
    }
    if (!named)
        profile_note(profile, "the map of generated code covers no address in the profile; is it "
                              "from another run?");
}

const char *jit_kind_of_name(const char *name) {
    static const char *const functions[] = {"JS:", "LazyCompile:", "Function:", "Script:", "Eval:"};
    static const char tier_markers[] = "~^+*";
    static const char *const tiers[] = {"interpreted", "baseline", "maglev", "optimized"};
    static const char *const others[][2] = {
        {"InterpretedFunction:", "interpreted"},
        {"BytecodeHandler:", "interpreter"},
        {"Builtin:", "builtin"},
        {"RegExp:", "regexp"},
        {"RegExp.", "regexp"},
        {"Stub:", "stub"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        if (!g_str_has_prefix(name, functions[i]))
            continue;
        const char *marker = strchrnul(tier_markers, name[strlen(functions[i])]);
        if (*marker)
            return tiers[marker - tier_markers];
    }
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        if (g_str_has_prefix(name, others[i][0]))
            return others[i][1];
    }
    return NULL;
}

bool jit_is_module(const char *path) {
    const char *slash = path ? strrchr(path, '/') : NULL;
    if (!slash)
        return path && g_str_has_prefix(path, "[jit:");
    return (g_str_has_prefix(slash, "/perf-") && g_str_has_suffix(slash, ".map")) ||
           (g_str_has_prefix(slash, "/jitted-") && g_str_has_suffix(slash, ".so"));
}
