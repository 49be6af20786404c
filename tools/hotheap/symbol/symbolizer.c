#include "symbol/symbolizer.h"

#include "model/profile.h"
#include "symbol/demangle.h"
#include "symbol/module.h"
#include "symbol/parallel.h"

#include <inttypes.h>
#include <sys/stat.h>

// Another reader lists the units again, which pays only with this many addresses to share.
enum { ADDRESSES_PER_READER = 200 };

struct symbolizer {
    struct symbol_options options;
    GHashTable *modules; // by build id or, without one, by path; keys are interned

    // How far the last catalog was named, since each dump of a series adds little to it.
    struct catalog *catalog;
    uint32_t locations_done, functions_done;
};

struct request {
    uint64_t offset;
    uint32_t location, frame_count;
};

// Addresses of one module for one thread to look up.
struct job {
    struct symbol_module *module;
    unsigned reader;
    struct request *requests;
    size_t count;
    GArray *frames; // struct symbol_frame of all requests, in their order
};

struct symbolizer *symbolizer_new(const struct symbol_options *options) {
    struct symbolizer *symbolizer = g_new0(struct symbolizer, 1);
    if (options)
        symbolizer->options = (struct symbol_options){
            .binary = intern(options->binary),
            .sysroot = intern(options->sysroot),
            .debug_directories = g_strdupv(options->debug_directories),
            .full_names = options->full_names,
        };
    symbolizer->modules =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)symbol_module_free);
    return symbolizer;
}

void symbolizer_free(struct symbolizer *symbolizer) {
    if (!symbolizer)
        return;
    g_hash_table_unref(symbolizer->modules);
    g_clear_pointer(&symbolizer->catalog, catalog_unref);
    g_strfreev(symbolizer->options.debug_directories);
    g_free(symbolizer);
}

struct symbol_module *symbolizer_catalog_module(struct symbolizer *symbolizer,
                                                const struct module *mapped) {
    struct wanted_module wanted = {
        .path = mapped->path ?: intern("[unknown]"),
        .build_id = mapped->build_id,
        .offset = mapped->offset,
        .size = mapped->limit - mapped->start,
        .is_program = mapped->is_program,
    };
    void *key = (void *)(wanted.build_id ?: wanted.path);
    struct symbol_module *module = g_hash_table_lookup(symbolizer->modules, key);
    if (!module) {
        module = symbol_module_new(&symbolizer->options, &wanted);
        g_hash_table_insert(symbolizer->modules, key, module);
    }
    return module;
}

struct symbol_module *symbolizer_module(struct symbolizer *symbolizer, const char *path,
                                        const char *build_id) {
    struct module mapped = {.path = intern(path),
                            .build_id = build_id && *build_id ? intern(build_id) : NULL};
    return symbolizer_catalog_module(symbolizer, &mapped);
}

static void name_location(struct catalog *catalog, uint32_t location, const char *name) {
    struct frame frame = {.function = catalog_function(catalog, name)};
    catalog_set_frames(catalog, location, &frame, 1);
}

// Arrays of struct request by module id. An address in no module is named by its number, unless
// BINARY is a program that is always loaded at the same place and has code there.
static GArray **gather_requests(struct catalog *catalog, uint32_t first,
                                const struct elf_file *binary) {
    GArray **requests = g_new0(GArray *, catalog->module_count);
    for (uint32_t id = first; id < catalog->location_count; id++) {
        const struct location *location = &catalog->locations[id];
        if (location->frame_count > 0)
            continue;
        struct request request = {.offset = location->offset, .location = id};
        if (location->module == NO_MODULE &&
            !(binary && binary->header.e_type == ET_EXEC &&
              elf_file_offset(binary, location->offset, &request.offset))) {
            g_autofree char *name = g_strdup_printf("0x%" PRIx64, location->offset);
            name_location(catalog, id, name);
            continue;
        }
        if (!requests[location->module])
            requests[location->module] = g_array_new(false, false, sizeof request);
        g_array_append_val(requests[location->module], request);
    }
    return requests;
}

// By location: whether some stack returns to it.
static bool *find_callers(const struct profile *profile) {
    const struct catalog *catalog = profile->catalog;
    bool *callers = g_new0(bool, catalog->location_count);
    for (uint32_t id = ROOT_NODE + 1; id < catalog->node_count; id++) {
        uint32_t caller = profile->info.kind == PROFILE_HEAP ? id : catalog->nodes[id].parent;
        callers[catalog->nodes[caller].location] = true;
    }
    return callers;
}

static GArray *list_call_sites(const struct job *job, const bool *callers) {
    GArray *offsets = g_array_new(false, false, sizeof(uint64_t));
    for (size_t i = 0; i < job->count; i++)
        if (callers[job->requests[i].location])
            g_array_append_val(offsets, job->requests[i].offset);
    return offsets;
}

static int compare_requests(const void *left, const void *right) {
    const struct request *a = left, *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static int compare_jobs(const void *left, const void *right) {
    const struct job *a = left, *b = right;
    return (a->count < b->count) - (a->count > b->count);
}

static unsigned readers_for(const struct job *job) {
    return CLAMP(job->count / ADDRESSES_PER_READER, 1,
                 MIN(MAX_MODULE_READERS, g_get_num_processors()));
}

static void look_up(void *element) {
    struct job *job = element;
    for (size_t i = 0; i < job->count; i++) {
        guint before = job->frames->len;
        symbol_module_look_up(job->module, job->reader, job->requests[i].offset, job->frames);
        job->requests[i].frame_count = job->frames->len - before;
    }
}

// Neighbouring addresses share a unit, so each reader takes one stretch of them.
static void run_job(void *element) {
    struct job *job = element, parts[MAX_MODULE_READERS];
    unsigned count = readers_for(job);
    symbol_module_load(job->module, count);
    qsort(job->requests, job->count, sizeof *job->requests, compare_requests);
    for (unsigned i = 0; i < count; i++) {
        size_t first = job->count * i / count, end = job->count * (i + 1) / count;
        parts[i] = (struct job){job->module, i, job->requests + first, end - first,
                                g_array_new(false, false, sizeof(struct symbol_frame))};
    }
    parallel_each(parts, count, sizeof *parts, look_up);
    job->frames = parts[0].frames;
    for (unsigned i = 1; i < count; i++) {
        g_array_append_vals(job->frames, parts[i].frames->data, parts[i].frames->len);
        g_array_unref(parts[i].frames);
    }
}

// Where the file is missing, the profile may know better where the function starts.
static uint32_t unnamed_function(struct catalog *catalog, struct symbol_module *module,
                                 const struct request *request) {
    const char *given = catalog->locations[request->location].stand_in;
    bool has_code = module->code && module->code->has_code;
    g_autofree char *name = symbol_module_offset_name(module, request->offset);
    uint32_t id = catalog_function(catalog, given && !has_code ? given : name);
    catalog->functions[id].is_stand_in = !module->readers[0];
    return id;
}

static void store_frames(struct catalog *catalog, const struct job *job) {
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct frame));
    g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL); // spares hashing long names
    const struct symbol_frame *found = (const void *)job->frames->data;
    for (const struct request *request = job->requests; request < job->requests + job->count;
         request++) {
        g_array_set_size(frames, request->frame_count);
        for (uint32_t i = 0; i < request->frame_count; i++, found++) {
            void *function;
            if (!found->system_name) {
                function = GUINT_TO_POINTER(unnamed_function(catalog, job->module, request));
            } else if (!g_hash_table_lookup_extended(functions, found->system_name, NULL,
                                                     &function)) {
                function = GUINT_TO_POINTER(catalog_function(catalog, found->system_name));
                g_hash_table_insert(functions, (char *)found->system_name, function);
            }
            g_array_index(frames, struct frame, i) =
                (struct frame){GPOINTER_TO_UINT(function), found->line, found->file};
        }
        catalog_set_frames(catalog, request->location, (void *)frames->data, frames->len);
    }
}

static void demangle_function(void *element) {
    struct function *function = element;
    if (!function->raw_name || function->short_name != function->raw_name)
        return;
    g_autofree char *short_name = demangle_symbol(function->raw_name, false);
    if (g_str_equal(short_name, function->raw_name))
        return;
    g_autofree char *full_name = demangle_symbol(function->raw_name, true);
    function->short_name = intern(short_name);
    function->full_name = intern(full_name);
}

void symbolizer_demangle(struct catalog *catalog, uint32_t first) {
    if (catalog->function_count > first)
        parallel_each(catalog->functions + first, catalog->function_count - first,
                      sizeof *catalog->functions, demangle_function);
}

// Without a build id, the time of the file is the last sign that it may have been rebuilt.
static void note_problems(struct profile *profile, const struct symbol_module *module) {
    struct stat code, written;
    if (module->problem)
        profile_note(profile, "%s", module->problem);
    else if (module->code && !module->wanted.build_id && profile->info.path &&
             g_str_equal(module->code->path, module->wanted.path) &&
             stat(module->code->path, &code) == 0 && stat(profile->info.path, &written) == 0 &&
             code.st_mtime > written.st_mtime)
        profile_note(profile,
                     "%s is newer than the profile, which has no build id to check it by; if it "
                     "was rebuilt, its names are wrong",
                     module->code->path);
}

// One line for all the modules that lack the same, since a recording may hold hundreds.
// Returns the note, or NULL.
static const char *note_lack(struct symbolizer *symbolizer, struct profile *profile,
                             enum symbol_lack lack, const char *of_one, const char *of_several) {
    enum { MOST_LISTED = 3 };
    const struct catalog *catalog = profile->catalog;
    g_autoptr(GString) paths = g_string_new(NULL);
    unsigned count = 0;
    for (uint32_t id = NO_MODULE + 1; id < catalog->module_count; id++) {
        const struct symbol_module *module =
            symbolizer_catalog_module(symbolizer, &catalog->modules[id]);
        // A running program is opened through /proc, which tells the reader nothing.
        bool by_file = module->code && !g_str_has_prefix(module->code->path, "/proc/");
        if (module->lack == lack && count++ < MOST_LISTED)
            g_string_append_printf(paths, "%s%s", paths->len ? ", " : "",
                                   by_file ? module->code->path : module->wanted.path);
    }
    if (count > MOST_LISTED)
        g_string_append_printf(paths, " and %u more", count - MOST_LISTED);
    if (count == 0)
        return NULL;
    g_string_append_printf(paths, " %s", count == 1 ? of_one : of_several);
    profile_note(profile, "%s", paths->str);
    return intern(paths->str);
}

static bool name_new_locations(struct symbolizer *symbolizer, const struct profile *profile,
                               GError **error) {
    struct catalog *catalog = profile->catalog;
    const char *binary_path = symbolizer->options.binary;
    struct elf_file *binary = binary_path ? elf_file_open(binary_path, error) : NULL;
    if (binary_path && !binary)
        return false;
    g_autofree GArray **requests = gather_requests(catalog, symbolizer->locations_done, binary);
    elf_file_close(binary);

    g_autoptr(GArray) jobs = g_array_new(false, false, sizeof(struct job));
    g_autofree bool *callers = NULL;
    struct module unmapped = {.path = intern("[program]"), .is_program = true};
    for (uint32_t id = 0; id < catalog->module_count; id++) {
        if (!requests[id])
            continue;
        const struct module *mapped = id == NO_MODULE ? &unmapped : &catalog->modules[id];
        struct job job = {symbolizer_catalog_module(symbolizer, mapped),
                          .count = requests[id]->len};
        job.requests = (void *)g_array_free(requests[id], false);
        if (!job.module->loaded && !mapped->build_id) {
            callers = callers ?: find_callers(profile);
            job.module->wanted.call_sites = list_call_sites(&job, callers);
        }
        g_array_append_val(jobs, job);
    }
    g_array_sort(jobs, compare_jobs);
    parallel_each(jobs->data, jobs->len, sizeof(struct job), run_job);
    for (guint i = 0; i < jobs->len; i++) {
        struct job *job = &g_array_index(jobs, struct job, i);
        store_frames(catalog, job);
        g_array_unref(job->frames);
        g_free(job->requests);
    }
    symbolizer->locations_done = catalog->location_count;
    return true;
}

bool symbolizer_resolve(struct symbolizer *symbolizer, struct profile *profile, GError **error) {
    struct catalog *catalog = profile->catalog;
    if (symbolizer->catalog != catalog) {
        g_clear_pointer(&symbolizer->catalog, catalog_unref);
        symbolizer->catalog = catalog_ref(catalog);
        symbolizer->locations_done = NO_LOCATION + 1;
        symbolizer->functions_done = 0;
    }
    if (!name_new_locations(symbolizer, profile, error))
        return false;
    symbolizer_demangle(catalog, symbolizer->functions_done);
    symbolizer->functions_done = catalog->function_count;
    for (uint32_t id = NO_MODULE + 1; id < catalog->module_count; id++)
        note_problems(profile, symbolizer_catalog_module(symbolizer, &catalog->modules[id]));
    profile->local_notes[0] = note_lack(
        symbolizer, profile, LACKS_FILE,
        "was not found, so its addresses show as offsets; give it as BINARY, or use "
        "--sysroot or --debug-dir",
        "were not found, so their addresses show as offsets; use --sysroot or --debug-dir, "
        "or give the program as BINARY");
    profile->local_notes[1] =
        note_lack(symbolizer, profile, LACKS_SYMBOLS,
                  "is stripped; to name all its functions, install its debug file or give an "
                  "unstripped copy as BINARY",
                  "are stripped; to name all their functions, install their debug files or use "
                  "--debug-dir");
    return true;
}
