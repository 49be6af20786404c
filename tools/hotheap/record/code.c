#include "record/code.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/catalog.h"
#include "record/kernel_symbols.h"
#include "symbol/symbolizer.h"

struct code_file {
    struct hotheap_module module;
    uint64_t inode;
    enum { FILE_UNREAD, FILE_NATIVE, FILE_NOT_ELF } state;
    struct image *image;           // NULL if the file is gone
    struct symbol_module *symbols; // likewise
    GHashTable *sites;
};

struct code {
    struct symbolizer *symbolizer;
    GHashTable *files;  // by inode and path
    GPtrArray *modules; // those without a file
    GPtrArray *sites;   // by frame.index
    GStringChunk *strings;

    const struct hotheap_module *kernel;
    struct kernel_symbols *kernel_symbols; // read on first use
    GHashTable *kernel_sites;
    struct site *stackless;
};

GHashTable *site_table_new(void) {
    return g_hash_table_new(NULL, NULL);
}

void site_table_add(GHashTable *table, struct site *site) {
    g_hash_table_insert(table, GSIZE_TO_POINTER(site->frame.offset), site);
}

struct site *site_table_find(GHashTable *table, uint64_t offset) {
    return g_hash_table_lookup(table, GSIZE_TO_POINTER(offset));
}

static void free_file(void *data) {
    struct code_file *file = data;
    g_clear_pointer(&file->image, image_free);
    g_hash_table_unref(file->sites);
    g_free(file);
}

static void free_site(void *data) {
    struct site *site = data;
    g_free((void *)site->frame.lines);
    g_free(site->rule.state);
    g_free(site);
}

struct code *code_new(void) {
    struct code *code = g_new(struct code, 1);
    *code = (struct code){
        .symbolizer = symbolizer_new(NULL),
        .files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_file),
        .modules = g_ptr_array_new_with_free_func(g_free),
        .sites = g_ptr_array_new_with_free_func(free_site),
        .strings = g_string_chunk_new(4096),
        .kernel_sites = site_table_new(),
    };
    code->kernel = code_add_module(code, "[kernel]");
    return code;
}

void code_free(struct code *code) {
    symbolizer_free(code->symbolizer);
    g_hash_table_unref(code->files);
    g_ptr_array_unref(code->modules);
    g_ptr_array_unref(code->sites);
    g_string_chunk_free(code->strings);
    g_clear_pointer(&code->kernel_symbols, kernel_symbols_free);
    g_hash_table_unref(code->kernel_sites);
    g_free(code);
}

// Frees the text, and returns a copy that lives as long as `code`.
static char *keep(struct code *code, char *text) {
    char *kept = g_string_chunk_insert(code->strings, text);
    g_free(text);
    return kept;
}

const struct hotheap_module *code_add_module(struct code *code, const char *path) {
    struct hotheap_module *module = g_new0(struct hotheap_module, 1);
    module->path = g_string_chunk_insert(code->strings, path);
    g_ptr_array_add(code->modules, module);
    return module;
}

static struct site *new_site(struct code *code, const struct hotheap_module *module,
                             uint64_t offset, uint64_t address) {
    struct site *site = g_new0(struct site, 1);
    site->frame = (struct hotheap_frame){
        .index = code->sites->len, .module = module, .offset = offset, .address = address};
    g_ptr_array_add(code->sites, site);
    return site;
}

struct site *code_add_site(struct code *code, const struct hotheap_module *module,
                           uint64_t address) {
    struct site *site = new_site(code, module, address, address);
    site->frame.name = keep(code, g_strdup_printf("0x%" PRIx64, address));
    return site;
}

void code_name_site(struct code *code, struct site *site, const char *name) {
    name = g_string_chunk_insert_const(code->strings, name);
    struct hotheap_source_line line = {.function = name, .linker_name = name, .file = ""};
    site->frame.name = name;
    site->frame.lines = g_memdup2(&line, sizeof line);
    site->frame.line_count = 1;
}

struct site *code_kernel_site(struct code *code, uint64_t address) {
    struct site *site = site_table_find(code->kernel_sites, address);
    if (site)
        return site;
    if (!code->kernel_symbols)
        code->kernel_symbols = kernel_symbols_read();
    site = code_add_site(code, code->kernel, address);
    const char *name = kernel_symbols_find(code->kernel_symbols, address);
    if (name)
        code_name_site(code, site, name);
    site_table_add(code->kernel_sites, site);
    return site;
}

struct site *code_stackless_site(struct code *code) {
    if (!code->stackless) {
        code->stackless = new_site(code, code->kernel, 0, 0);
        code_name_site(code, code->stackless, "[no stack]");
    }
    return code->stackless;
}

struct code_file *code_file(struct code *code, const struct mapping *mapping) {
    if (!mapping->inode && strcmp(mapping->path, "[vdso]") != 0)
        return NULL;
    g_autofree char *key = g_strdup_printf("%" PRIx64 " %" PRIx64 " %s", mapping->inode,
                                           mapping->inode_generation, mapping->path);
    struct code_file *file = g_hash_table_lookup(code->files, key);
    if (!file) {
        char *path = g_string_chunk_insert(code->strings, mapping->path);
        if (g_str_has_suffix(path, DELETED_SUFFIX))
            path[strlen(path) - strlen(DELETED_SUFFIX)] = '\0';
        file = g_new(struct code_file, 1);
        *file = (struct code_file){
            .module = {path, NULL, false, mapping->start, mapping->limit, mapping->offset},
            .inode = mapping->inode,
            .sites = site_table_new(),
        };
        g_hash_table_insert(code->files, g_steal_pointer(&key), file);
    }
    file->module.is_program |= mapping->is_program;
    return file;
}

// Closes `elf`.
static void read_elf(struct code *code, struct code_file *file, struct elf_file *elf) {
    file->state = elf ? FILE_NATIVE : FILE_NOT_ELF;
    if (!elf)
        return;
    if (elf->build_id)
        file->module.build_id = g_string_chunk_insert(code->strings, elf->build_id);
    file->image = image_read(elf);
    if (!file->inode)
        image_find_trampoline(file->image, elf);
    file->symbols = symbolizer_module(code->symbolizer, elf->path, elf->build_id);
    elf_file_close(elf);
}

static bool read_if_same(struct code *code, struct code_file *file, const char *path) {
    // overlayfs adds high bits to an inode's number.
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        (uint32_t)status.st_ino != (uint32_t)file->inode || eaccess(path, R_OK) != 0)
        return false;
    read_elf(code, file, elf_file_open(path, NULL));
    return true;
}

// The path may be of another mount namespace, and the file may have been replaced or deleted.
static void read_file(struct code *code, struct code_file *file, pid_t pid) {
    const struct hotheap_module *module = &file->module;
    bool is_memory = g_str_has_prefix(module->path, "/memfd:") ||
                     g_str_has_prefix(module->path, "/dev/") ||
                     g_str_has_prefix(module->path, "/SYSV");
    file->state = is_memory ? FILE_NOT_ELF : FILE_NATIVE;
    if (!file->inode) {
        read_elf(code, file, elf_file_open_vdso());
        return;
    }
    g_auto(GStrv) paths = g_new0(char *, 5);
    paths[0] = g_strdup(module->path);
    paths[1] = g_strdup_printf("/proc/%d/root%s", pid, module->path);
    paths[2] = g_strdup_printf("/proc/%d/exe", pid);
    paths[3] = g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, module->start,
                               module->limit);
    for (char **path = paths; *path && !read_if_same(code, file, *path);)
        path++;
}

static void name_from_symbols(struct code *code, struct site *site, struct code_file *file) {
    struct hotheap_frame *frame = &site->frame;
    const struct symbol_frame *found = NULL;
    size_t count = file->symbols ? symbol_module_frames(file->symbols, frame->offset, &found) : 0;
    if (!count || !*found[count - 1].system_name) {
        // The symbolizer may know the file by a path under /proc, and so by another name.
        g_autofree char *base = g_path_get_basename(file->module.path);
        frame->name =
            keep(code, count ? g_strconcat(base, strrchr(found[count - 1].name, '+'), NULL)
                             : g_strdup_printf("%s+0x%" PRIx64, base, frame->offset));
        return;
    }
    struct hotheap_source_line *lines = g_new(struct hotheap_source_line, count);
    for (size_t i = 0; i < count; i++)
        lines[i] = (struct hotheap_source_line){found[i].name, found[i].system_name, found[i].file,
                                                found[i].line};
    frame->name = found[count - 1].name;
    frame->lines = lines;
    frame->line_count = count;
}

struct site *code_file_site(struct code *code, struct code_file *file, pid_t pid, uint64_t offset,
                            uint64_t address) {
    struct site *site = site_table_find(file->sites, offset);
    if (site)
        return site;
    if (file->state == FILE_UNREAD)
        read_file(code, file, pid);
    if (file->state == FILE_NOT_ELF)
        return NULL;
    site = new_site(code, &file->module, offset, address);
    site->image = file->image;
    name_from_symbols(code, site, file);
    site_table_add(file->sites, site);
    return site;
}
