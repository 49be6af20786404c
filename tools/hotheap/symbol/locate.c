#include "symbol/locate.h"

#include "model/catalog.h"
#include "symbol/debuginfod.h"

#include <elfutils/libdwelf.h>
#include <libdeflate.h>

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"

#define ADD_PATH(paths, ...) g_ptr_array_add(paths, g_build_filename(__VA_ARGS__, NULL))

static GPtrArray *debug_roots(const struct symbol_options *options) {
    GPtrArray *roots = g_ptr_array_new_with_free_func(g_free);
    for (char **directory = options->debug_directories; directory && *directory; directory++)
        ADD_PATH(roots, *directory);
    if (options->sysroot)
        ADD_PATH(roots, options->sysroot, SYSTEM_DEBUG_DIRECTORY);
    ADD_PATH(roots, SYSTEM_DEBUG_DIRECTORY);
    return roots;
}

static void add_build_id_paths(GPtrArray *paths, const struct symbol_options *options,
                               const char *build_id, const char *suffix) {
    if (!build_id || strlen(build_id) < 3)
        return;
    g_autofree char *name = g_strdup_printf("%.2s/%s%s", build_id, build_id + 2, suffix);
    g_autoptr(GPtrArray) roots = debug_roots(options);
    for (guint i = 0; i < roots->len; i++)
        ADD_PATH(paths, roots->pdata[i], ".build-id", name);
}

static void add_named_paths(GPtrArray *paths, const struct symbol_options *options,
                            const char *name) {
    for (char **directory = options->debug_directories; directory && *directory; directory++)
        ADD_PATH(paths, *directory, name);
}

static bool has_build_id(const struct elf_file *file, const char *build_id) {
    return file->build_id && g_ascii_strcasecmp(file->build_id, build_id) == 0;
}

// Most bytes do not end a call, so this shows up a rebuilt file that has no build id to go by. A
// few may fail in the right file too: signal frames and the roots of coroutines.
static bool lacks_calls(const struct elf_file *file, const GArray *call_sites) {
    guint missing = 0;
    for (guint i = 0; call_sites && i < call_sites->len; i++) {
        uint64_t offset = g_array_index(call_sites, uint64_t, i);
        // Some writers of profile.proto leave return addresses as they are.
        missing += !elf_file_follows_call(file, offset + 1) && !elf_file_follows_call(file, offset);
    }
    return missing >= 2 && 3 * missing > call_sites->len;
}

// Why `file` is not the module, to be freed; or NULL if it is.
static char *find_mismatch(struct elf_file *file, const struct wanted_module *wanted) {
    if (wanted->build_id && !has_build_id(file, wanted->build_id))
        return g_strdup_printf("%s is not the build that was profiled: its build id is %s, not %s",
                               file->path, file->build_id ?: "missing", wanted->build_id);
    if (file->has_code && wanted->build_id)
        return NULL;
    bool fits =
        wanted->size ? elf_file_fit_mapping(file, wanted->offset, wanted->size) : file->has_code;
    if (fits && !(file->has_code && lacks_calls(file, wanted->call_sites)))
        return NULL;
    return g_strdup_printf("%s is not the build that was profiled: %s", file->path,
                           fits ? "it has no calls where the stacks have them"
                                : "its code has another layout");
}

// Passes `file` through if it is the module. Otherwise closes it, and keeps the first reason.
static struct elf_file *verified(struct elf_file *file, const struct wanted_module *wanted,
                                 char **problem) {
    g_autofree char *mismatch = file ? find_mismatch(file, wanted) : NULL;
    if (!mismatch)
        return file;
    if (!*problem)
        *problem = g_steal_pointer(&mismatch);
    elf_file_close(file);
    return NULL;
}

// BINARY stands for the program, for a module of its name and for one with its build id.
static struct elf_file *try_binary(const char *binary, const struct wanted_module *wanted,
                                   const char *name, char **problem) {
    struct elf_file *file = binary ? elf_file_open(binary, NULL) : NULL;
    if (!file)
        return NULL;
    g_autofree char *base = g_path_get_basename(binary);
    bool is_library = g_str_has_suffix(base, ".so") || strstr(base, ".so.");
    if ((wanted->is_program && !is_library) || g_str_equal(base, name) ||
        (wanted->build_id && has_build_id(file, wanted->build_id)))
        return verified(file, wanted, problem);
    elf_file_close(file);
    return NULL;
}

static struct elf_file *search_module(const struct symbol_options *options,
                                      const struct wanted_module *wanted, char **problem) {
    bool deleted = g_str_has_suffix(wanted->path, DELETED_SUFFIX);
    g_autofree char *path =
        g_strndup(wanted->path, strlen(wanted->path) - (deleted ? strlen(DELETED_SUFFIX) : 0));
    g_autofree char *name = g_path_get_basename(path);
    struct elf_file *file = try_binary(options->binary, wanted, name, problem);
    // Only a build id can show that a file on this machine is the one from another.
    bool trust_host = wanted->build_id || !options->sysroot;
    if (!file && trust_host && g_str_equal(path, "[vdso]"))
        file = verified(elf_file_open_vdso(), wanted, problem);

    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (options->sysroot)
        ADD_PATH(paths, options->sysroot, path);
    if (wanted->build_id || (trust_host && !deleted))
        ADD_PATH(paths, path);
    add_named_paths(paths, options, name);
    add_build_id_paths(paths, options, wanted->build_id, "");
    add_build_id_paths(paths, options, wanted->build_id, ".debug");
    for (guint i = 0; i < paths->len && !file; i++)
        file = verified(elf_file_open(paths->pdata[i], NULL), wanted, problem);

    if (!file)
        file = verified(debuginfod_fetch(wanted->build_id, FETCH_EXECUTABLE), wanted, problem);
    if (!file)
        file = verified(debuginfod_fetch(wanted->build_id, FETCH_DEBUG_FILE), wanted, problem);
    return file;
}

struct elf_file *locate_module(const struct symbol_options *options,
                               const struct wanted_module *wanted, char **problem) {
    g_autofree char *mismatch = NULL;
    struct elf_file *file = search_module(options, wanted, &mismatch);
    if (file && mismatch)
        *problem = g_strdup_printf("%s; names come from %s", mismatch, file->path);
    else if (mismatch)
        *problem = g_strdup_printf("%s; its addresses show as offsets", mismatch);
    return file;
}

// The first of `paths` that has symbols and the build id or, without one, the checksum.
static struct elf_file *first_debug_file(GPtrArray *paths, const char *build_id, uint32_t crc) {
    for (guint i = 0; i < paths->len; i++) {
        struct elf_file *file = elf_file_open(paths->pdata[i], NULL);
        if (!file)
            continue;
        size_t size = 0;
        const char *image = elf_rawfile(file->elf, &size);
        if ((elf_file_section(file, ".debug_str") || elf_file_has_dwarf(file) ||
             (!file->has_code && elf_file_section(file, ".symtab"))) &&
            (build_id ? has_build_id(file, build_id) : libdeflate_crc32(0, image, size) == crc))
            return file;
        elf_file_close(file);
    }
    return debuginfod_fetch(build_id, FETCH_DEBUG_FILE);
}

// Resolves symbolic links, since relative links start from where the file really is.
static char *real_directory(const struct elf_file *file) {
    g_autofree char *path = realpath(file->path, NULL);
    return g_path_get_dirname(path ?: file->path);
}

struct elf_file *locate_debug_file(const struct symbol_options *options,
                                   const struct elf_file *code, const char *mapped_path) {
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    add_build_id_paths(paths, options, code->build_id, ".debug");
    GElf_Word crc = 0;
    const char *link = dwelf_elf_gnu_debuglink(code->elf, &crc);
    if (link) {
        g_autofree char *directory = real_directory(code);
        g_autofree char *mapped_directory = g_path_get_dirname(mapped_path);
        ADD_PATH(paths, directory, link);
        ADD_PATH(paths, directory, ".debug", link);
        ADD_PATH(paths, options->sysroot ?: "/", mapped_directory, link);
        add_named_paths(paths, options, link);
        g_autoptr(GPtrArray) roots = debug_roots(options);
        for (guint i = 0; i < roots->len; i++)
            ADD_PATH(paths, roots->pdata[i], mapped_directory, link);
    }
    if (code->build_id) {
        g_autofree char *name = g_path_get_basename(mapped_path);
        g_autofree char *debug_name = g_strconcat(name, ".debug", NULL);
        add_named_paths(paths, options, name);
        add_named_paths(paths, options, debug_name);
        if (options->binary)
            ADD_PATH(paths, options->binary);
    }
    return first_debug_file(paths, code->build_id, crc) ?: elf_file_open_embedded(code);
}

struct elf_file *locate_shared_debug_file(const struct symbol_options *options,
                                          const struct elf_file *debug) {
    // The section holds a path, a NUL and a build id.
    Elf_Data *data = elf_getdata(elf_file_section(debug, ".gnu_debugaltlink"), NULL);
    size_t length = data && data->d_buf ? strnlen(data->d_buf, data->d_size) + 1 : 0;
    if (length == 0 || length >= data->d_size)
        return NULL;
    const char *link = data->d_buf;
    g_autofree char *build_id =
        elf_file_hexadecimal((const uint8_t *)link + length, data->d_size - length);
    g_autofree char *directory = real_directory(debug);
    g_autofree char *name = g_path_get_basename(link);

    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    add_build_id_paths(paths, options, build_id, ".debug");
    if (options->sysroot)
        ADD_PATH(paths, options->sysroot, link);
    ADD_PATH(paths, g_path_is_absolute(link) ? "/" : directory, link);
    add_named_paths(paths, options, name);
    return first_debug_file(paths, build_id, 0);
}
