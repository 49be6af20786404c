#include "symbol/sources.h"

#include "symbol/debuginfod.h"
#include "symbol/module.h"

#include <sys/stat.h>

enum { MAX_SOURCE_SIZE = 64 << 20, TAB_WIDTH = 8 };

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct sources {
    char *const *directories;
    const char *sysroot;
    GHashTable *files; // by path; NULL for one that was not found
};

static void free_file(void *data) {
    struct source_file *file = data;
    if (!file)
        return;
    g_free(file->text);
    g_free(file->lines);
    g_free(file);
}

struct sources *sources_new(char *const *directories, const char *sysroot) {
    struct sources *sources = g_new(struct sources, 1);
    *sources = (struct sources){directories, sysroot,
                                g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_file)};
    return sources;
}

void sources_free(struct sources *sources) {
    g_hash_table_unref(sources->files);
    g_free(sources);
}

// `built` is when the code was written to disk, or 0.
static struct source_file *read_file(const char *directory, const char *name, time_t built) {
    g_autofree char *path = g_build_filename(directory, name, NULL);
    struct stat status;
    char *text;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
        status.st_size > MAX_SOURCE_SIZE || !g_file_get_contents(path, &text, NULL, NULL))
        return NULL;
    GPtrArray *lines = g_ptr_array_new();
    char *at = text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    while (*at) {
        g_ptr_array_add(lines, at);
        char *end = at + strcspn(at, "\r\n");
        at = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
        *end = '\0';
    }
    struct source_file *file = g_new(struct source_file, 1);
    *file = (struct source_file){text, NULL, lines->len, built && status.st_mtime > built};
    file->lines = (char **)g_ptr_array_free(lines, false);
    return file;
}

static struct source_file *search(const struct sources *sources, const char *path,
                                  const struct elf_file *code) {
    struct source_file *file = NULL;
    for (const char *tail = path; tail && !file; tail = strchr(tail + 1, '/'))
        for (char *const *root = sources->directories; root && *root && !file; root++)
            file = read_file(*root, tail, 0);
    if (!file && sources->sysroot)
        file = read_file(sources->sysroot, path, 0);
    struct stat status;
    if (!file)
        file = read_file("", path, code && stat(code->path, &status) == 0 ? status.st_mtime : 0);
    if (file || !code)
        return file;
    g_autofree char *copy = debuginfod_fetch_source(code->build_id, path);
    return copy ? read_file("", copy, 0) : NULL;
}

const struct source_file *sources_find(struct sources *sources, const char *path,
                                       const struct symbol_module *module) {
    void *file = NULL;
    if (*path && !g_hash_table_lookup_extended(sources->files, path, NULL, &file)) {
        file = search(sources, path, module ? module->code : NULL);
        g_hash_table_insert(sources->files, g_strdup(path), file);
    }
    return file;
}

char *source_file_line(const struct source_file *file, uint32_t line) {
    GString *text = g_string_new(NULL);
    for (const char *at = file && line - 1 < file->line_count ? file->lines[line - 1] : ""; *at;
         at++) {
        if (*at == '\t')
            g_string_append_printf(text, "%*s", TAB_WIDTH - (int)(text->len % TAB_WIDTH), "");
        else
            g_string_append_c(text, *at);
    }
    return g_string_free(text, false);
}
