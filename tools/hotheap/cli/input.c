#include "cli/input.h"

#include "cli/progress.h"
#include "format/jit_map_files.h"
#include "format/load.h"

// Dumps are often named after their program, so a program that stands alone may be a prefix.
static bool is_binary(char **arguments) {
    if (!load_is_binary(arguments[0]))
        return false;
    g_autoptr(GPtrArray) series = load_series_paths(arguments[0]);
    return arguments[1] || series->len == 0;
}

struct symbol_options input_symbol_options(const char *binary) {
    return (struct symbol_options){.binary = binary,
                                   .sysroot = input_settings.sysroot,
                                   .debug_directories = input_settings.debug_directories,
                                   .full_names = input_settings.full_names};
}

struct input *input_new(char **arguments, GError **error) {
    g_autoptr(JitMap) jit_map =
        jit_map_load(input_settings.perf_maps, input_settings.jit_maps, error);
    struct filter *filter = jit_map ? filter_new(&input_settings.filter, error) : NULL;
    if (!filter)
        return NULL;
    const char *binary = arguments[0] && is_binary(arguments) ? *arguments++ : NULL;

    struct input *input = g_new0(struct input, 1);
    input->paths = g_ptr_array_new_with_free_func(g_free);
    for (; *arguments; arguments++)
        g_ptr_array_add(input->paths, g_strdup(*arguments));
    input->catalog = catalog_new();
    struct symbol_options options = input_symbol_options(binary);
    input->symbolizer = symbolizer_new(&options);
    input->jit_map = g_steal_pointer(&jit_map);
    input->filter = filter;
    input->tree = tree_new(input->catalog, input_settings.grouping, input_settings.full_names);
    input->notes_shown = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return input;
}

void input_free(struct input *input) {
    if (!input)
        return;
    weights_free(input->weights);
    measure_free(input->measure);
    g_clear_pointer(&input->profile, profile_free);
    g_clear_pointer(&input->base, profile_free);
    tree_free(input->tree);
    filter_free(input->filter);
    jit_map_free(input->jit_map);
    symbolizer_free(input->symbolizer);
    catalog_unref(input->catalog);
    g_ptr_array_unref(input->paths);
    g_hash_table_unref(input->notes_shown);
    g_free(input);
}

static bool name_locations(struct input *input, struct profile *profile, GError **error) {
    jit_map_apply(input->jit_map, profile);
    if (!symbolizer_resolve(input->symbolizer, profile, error))
        return false;
    for (guint i = 0; i < profile->notes->len; i++) {
        if (g_hash_table_add(input->notes_shown, g_strdup(profile->notes->pdata[i]))) {
            progress_clear();
            command_warn("%s", (const char *)profile->notes->pdata[i]);
        }
    }
    return true;
}

bool input_prepare(struct input *input, struct profile *profile, GError **error) {
    if (!name_locations(input, profile, error))
        return false;
    filter_apply(input->filter, profile);
    return true;
}

static double live_bytes(const struct profile *dump) {
    const struct column *live = profile_find_column(dump, COLUMN_INUSE_SPACE);
    return live ? column_total(live) : 0;
}

char *input_dump_before_exit(const char *prefix, const struct profile *last) {
    // Reading a second dump doubles the wait, so a heap that still fills its memory is let be.
    if (!profile_is_of_exit(&last->info) || 4 * live_bytes(last) > last->info.memory[MEMORY_RSS])
        return NULL;
    g_autoptr(GPtrArray) series = load_series_paths(prefix);
    if (series->len < 2 || g_strcmp0(series->pdata[series->len - 1], last->info.path) != 0)
        return NULL;
    const char *path = series->pdata[series->len - 2];
    g_autoptr(Profile) before = load_profile(NULL, path, NULL);
    return before && live_bytes(before) > 2 * live_bytes(last) ? g_strdup(path) : NULL;
}

// Destructors would otherwise make a leak look like shrinkage.
static bool pass_over_exit(struct input *input, GError **error) {
    g_autofree char *before =
        input->paths->len == 1 && g_str_has_prefix(input_settings.value ?: "inuse_", "inuse_")
            ? input_dump_before_exit(input->paths->pdata[0], input->profile)
            : NULL;
    if (!before || g_strcmp0(before, input_settings.base) == 0)
        return true;
    progress_clear();
    command_warn("showing %s, since most memory had been freed by the dump at exit, %s", before,
                 input->profile->info.path);
    profile_free(input->profile);
    input->profile = load_profile(input->catalog, before, error);
    return input->profile;
}

static bool load_sides(struct input *input, GError **error) {
    const struct input_settings *settings = &input_settings;
    if (input->paths->len == 0) {
        command_usage_error(error, "name a profile to read");
        return false;
    }
    if (settings->normalize && !settings->base) {
        command_usage_error(error, "--normalize needs an older profile to compare with");
        return false;
    }
    progress_show("Reading", 0, 0);
    if (settings->base) {
        input->base = load_profile(input->catalog, settings->base, error);
        if (!input->base)
            return false;
    }
    input->profile = profile_new(input->catalog);
    for (guint i = 0; i < input->paths->len; i++) {
        if (i > 0)
            progress_show("Reading", i, input->paths->len);
        if (!load_argument(input->profile, input->paths->pdata[i], error))
            return false;
    }
    if (!pass_over_exit(input, error))
        return false;
    progress_show("Finding names", 0, 0);
    if (!name_locations(input, input->profile, error) ||
        (input->base && !input_prepare(input, input->base, error)))
        return false;

    g_autoptr(Measure) unfiltered =
        measure_new(input->profile, NULL, settings->value, false, error);
    if (!unfiltered)
        return false;

    filter_apply(input->filter, input->profile);
    input->measure =
        measure_new(input->profile, input->base, settings->value, settings->normalize, error);
    if (!input->measure)
        return false;
    double kept = column_total(profile_find_column(input->profile, unfiltered->name));
    if (fabs(kept - unfiltered->total.value) >= 0.5)
        input->measure->unfiltered = unfiltered->total.value;
    return true;
}

bool input_load(struct input *input, GError **error) {
    bool loaded = load_sides(input, error);
    progress_clear();
    if (loaded && amount_is_empty(input->measure->total) && input->measure->unfiltered != 0)
        command_warn("no sample passes the filters");
    return loaded;
}

struct input *input_open(char **arguments, GError **error) {
    g_autoptr(Input) input = input_new(arguments, error);
    return input && input_load(input, error) ? g_steal_pointer(&input) : NULL;
}

const struct weights *input_weights(struct input *input) {
    if (input->weights && input->weights->length != input->tree->node_count)
        g_clear_pointer(&input->weights, weights_free);
    if (!input->weights)
        input->weights = weights_new(input->tree, input->measure);
    return input->weights;
}

GPtrArray *input_series_paths(const struct input *input) {
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < input->paths->len; i++) {
        const char *path = input->paths->pdata[i];
        guint before = paths->len;
        g_ptr_array_extend_and_steal(paths, load_series_paths(path));
        if (paths->len == before)
            g_ptr_array_add(paths, g_strdup(path));
    }
    return paths;
}

bool input_each(struct input *input, const GPtrArray *paths,
                bool (*visit)(const struct profile *profile, void *context, GError **error),
                void *context, GError **error) {
    bool good = true;
    for (guint i = 0; good && i < paths->len; i++) {
        progress_show("Reading dumps", i, paths->len);
        g_autoptr(Profile) profile = load_profile(input->catalog, paths->pdata[i], error);
        good = profile && input_prepare(input, profile, error) && visit(profile, context, error);
    }
    progress_clear();
    return good;
}
