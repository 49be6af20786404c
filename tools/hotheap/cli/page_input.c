#include "cli/page_input.h"

#include "cli/picture.h"
#include "format/load.h"
#include "view/web/page.h"

enum { SOURCE_MARGIN = 8, BYTES_PER_MEGABYTE = 1000 * 1000 };

static gboolean with_source;
static double max_megabytes = 10;

const OptionGroup page_options = {
    "Page",
    (const GOptionEntry[]){
        {"source", 0, 0, G_OPTION_ARG_NONE, &with_source,
         "Put the source text around sampled lines into the page", NULL},
        {"max-size", 0, 0, G_OPTION_ARG_DOUBLE, &max_megabytes,
         "Leave out small stacks' frames to fit in MB megabytes (10)", "MB"},
        G_OPTION_ENTRY_NULL,
    },
};

// The dumps of the one series that the arguments name, by its prefix or one by one, or NULL.
static GPtrArray *find_series(const struct input *input) {
    if (input_settings.base || input->paths->len == 0)
        return NULL;
    g_autoptr(GPtrArray) series = NULL;
    if (input->paths->len == 1) {
        series = input_series_paths(input);
    } else {
        g_auto(GStrv) parts = g_regex_split_simple("\\.[0-9]+\\.heap[.a-z]*$",
                                                   input->paths->pdata[0], G_REGEX_RAW, 0);
        series = load_series_paths(parts[0] ? parts[0] : "");
        for (guint i = series->len; i-- > 0;)
            if (!g_ptr_array_find_with_equal_func(input->paths, series->pdata[i], g_str_equal,
                                                  NULL))
                g_ptr_array_remove_index(series, i);
    }
    return series->len > 1 && series->len >= input->paths->len ? g_steal_pointer(&series) : NULL;
}

struct series_reading {
    struct recording *recording;
    struct leaks *leaks;
    const char *value;
};

static bool add_dump(const struct profile *dump, void *context, GError **error) {
    struct series_reading *reading = context;
    if (!reading->value) {
        g_autoptr(Measure) chosen = measure_new(dump, NULL, input_settings.value, false, error);
        if (!chosen)
            return false;
        reading->value = chosen->name;
    }
    g_autoptr(Measure) live = measure_new(dump, NULL, COLUMN_INUSE_SPACE, false, error);
    if (!live)
        return false;
    leaks_add(reading->leaks, dump, live);
    recording_add(reading->recording, dump);
    return true;
}

static char *series_title(const struct recording *recording) {
    const struct profile_info *info = &g_array_index(recording->dumps, struct profile_info, 0);
    g_autofree char *name = g_path_get_basename(info->program ? info->program : info->path);
    return g_strdup_printf("%s%s %u dumps", name,
                           info->program ? ":" : " and on:", recording->dumps->len);
}

// Whoever gets the page cannot see the command that made it.
static void note_filters(struct recording *recording) {
    g_autoptr(GString) options = g_string_new(NULL);
    for (const GOptionEntry *entry = filter_options.entries; entry->long_name; entry++)
        if (entry->arg == G_OPTION_ARG_FILENAME && *(char **)entry->arg_data)
            g_string_append_printf(options, " --%s '%s'", entry->long_name,
                                   *(char **)entry->arg_data);
    if (options->len > 0)
        g_ptr_array_add(recording->notes,
                        (gpointer)g_intern_string(g_string_prepend(options, "Filtered by")->str));
}

static GString *render(const struct input *input, struct recording *recording,
                       struct page_request request) {
    struct listing_context listing = {input->catalog, input->symbolizer, annotate_sources(),
                                      input_settings.full_names, SOURCE_MARGIN};
    note_filters(recording);
    request.recording = recording;
    request.tree = input->tree;
    request.normalize = input_settings.normalize;
    request.listing = with_source ? &listing : NULL;
    request.max_bytes = max_megabytes * BYTES_PER_MEGABYTE;
    GString *page = page_render(&request);
    sources_free(listing.sources);
    if (page->len > request.max_bytes)
        command_warn("the page takes %.2f MB even with the least detail",
                     (double)page->len / BYTES_PER_MEGABYTE);
    return page;
}

static GString *series_page(struct input *input, const GPtrArray *paths, GError **error) {
    g_autoptr(Recording) recording = recording_new(input->catalog, true);
    g_autoptr(Leaks) leaks = leaks_new(input->tree, paths->len);
    struct series_reading reading = {recording, leaks, NULL};
    if (!input_each(input, paths, add_dump, &reading, error))
        return NULL;
    leaks_finish(leaks);
    recording_favour(recording, leaks->measure);
    g_autofree char *title = series_title(recording);
    return render(input, recording,
                  (struct page_request){.title = title, .value = reading.value, .leaks = leaks});
}

static GString *profile_page(struct input *input, GError **error) {
    if (!input_load(input, error))
        return NULL;
    g_autoptr(Recording) recording = recording_new(input->catalog, input->base != NULL);
    if (input->base)
        recording_add(recording, input->base);
    recording_add(recording, input->profile);
    recording_favour(recording, input->measure);
    g_autofree char *title = picture_title(input);
    return render(input, recording,
                  (struct page_request){.title = title, .value = input->measure->name});
}

GString *page_from_arguments(char **arguments, GError **error) {
    if (!(max_megabytes > 0)) {
        command_usage_error(error, "--max-size takes a number of megabytes above 0");
        return NULL;
    }
    g_autoptr(Input) input = input_new(arguments, error);
    if (!input)
        return NULL;
    g_autoptr(GPtrArray) series = find_series(input);
    return series ? series_page(input, series, error) : profile_page(input, error);
}
