#include "format/jit_map_files.h"

#include "format/decompress.h"
#include "format/reader.h"

static bool add_content(struct jit_map *map, GBytes *bytes, bool is_table, GError **error) {
    g_autoptr(GBytes) content = decompress(bytes, error);
    if (!content)
        return false;
    struct span text = span_of_bytes(content);
    span_take(&text, "\xef\xbb\xbf");
    if (!reader_check_lines(text, error))
        return false;
    if (is_table)
        return jit_map_add_table(map, text, error);
    return jit_map_add_perf_map(map, text) ||
           reader_fail(error, "no line is START SIZE NAME, as in a perf map");
}

static bool add_files(struct jit_map *map, char **paths, bool are_tables, GError **error) {
    for (; paths && *paths; paths++) {
        char *data;
        size_t size;
        if (!g_file_get_contents(*paths, &data, &size, error))
            return false;
        g_autoptr(GBytes) bytes = g_bytes_new_take(data, size);
        if (!add_content(map, bytes, are_tables, error)) {
            g_prefix_error(error, "%s: ", *paths);
            return false;
        }
    }
    return true;
}

struct jit_map *jit_map_load(char **perf_maps, char **tables, GError **error) {
    g_autoptr(JitMap) map = jit_map_new();
    bool loaded = add_files(map, perf_maps, false, error) && add_files(map, tables, true, error);
    return loaded ? g_steal_pointer(&map) : NULL;
}
