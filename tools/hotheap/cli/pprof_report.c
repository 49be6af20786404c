#include <glib/gstdio.h>

#include "cli/export.h"
#include "cli/help.h"
#include "cli/output.h"
#include "cli/picture.h"
#include "cli/pprof.h"
#include "cli/viewer.h"

char *pprof_temporary_file(const char *extension, GError **error) {
    g_autofree char *template = g_strconcat("hotheap-XXXXXX.", extension, NULL);
    char *path = NULL;
    int descriptor = g_file_open_tmp(template, &path, error);
    if (descriptor >= 0)
        g_close(descriptor, NULL);
    return path;
}

static bool measure_again(struct input *input, const struct pprof_request *request,
                          const char *column, GError **error) {
    measure_free(input->measure);
    struct measure *measure = input->measure =
        measure_new(input->profile, input->base, column, false, error);
    for (uint32_t i = 0; measure && request->drop_negative && i < measure->length; i++)
        if (measure->samples[i].value < 0) {
            measure->total.value -= measure->samples[i].value;
            measure->samples[i] = (struct amount){0};
        }
    return measure != NULL;
}

// The script counts CPU samples where our pictures show time, and its total is taken before
// --focus and --ignore.
static struct input *open_input(const struct pprof_request *request, char **arguments,
                                double *total, GError **error) {
    g_autoptr(Input) input = input_open(arguments, error);
    if (!input)
        return NULL;
    const char *column = input->profile->info.kind == PROFILE_HEAP ? request->value : NULL;
    // The samples of several events do not add up to anything.
    bool counts_samples =
        input->profile->info.kind == PROFILE_CPU ||
        (input->profile->info.kind == PROFILE_EVENTS && input->profile->column_count <= 2);
    if (counts_samples && !graph_has_format(request->mode) &&
        profile_find_column(input->profile, COLUMN_SAMPLES))
        column = COLUMN_SAMPLES;
    if (!measure_again(input, request, column, error))
        return NULL;
    *total = input->measure->total.value;
    if (!request->focus && !request->ignore)
        return g_steal_pointer(&input);

    struct filter *filter = filter_new(&(struct filter_options){.focus = request->focus,
                                                                .ignore = request->ignore,
                                                                .no_fold = true},
                                       error);
    if (!filter)
        return NULL;
    filter_apply(filter, input->profile);
    if (input->base)
        filter_apply(filter, input->base);
    filter_free(filter);
    return measure_again(input, request, column, error) ? g_steal_pointer(&input) : NULL;
}

static bool write_graph(struct input *input, const struct pprof_request *request, const char *path,
                        GError **error) {
    g_autofree char *title = picture_title(input);
    g_autoptr(GString) dot = graph_dot(input_weights(input), &request->limits, title);
    g_autoptr(GBytes) picture = graph_render(dot, request->mode, error);
    return picture &&
           output_write(path, g_bytes_get_data(picture, NULL), g_bytes_get_size(picture), error);
}

// To `path`, or to standard output for NULL, as text always is.
static bool write_report(const struct pprof_request *request, char **arguments, const char *path,
                         GError **error) {
    double total;
    g_autoptr(Input) input = open_input(request, arguments, &total, error);
    if (!input)
        return false;
    if (graph_has_format(request->mode))
        return write_graph(input, request, path, error);
    if (g_str_equal(request->mode, "collapsed"))
        return export_input(input, "folded", path, error);
    if (g_str_equal(request->mode, "callgrind"))
        return export_input(input, "callgrind", path, error);
    if (g_str_equal(request->mode, "raw"))
        return export_input(input, "pprof", path, error);
    pprof_print_total(input->measure, total, request->layout);
    if (request->with_stacks)
        pprof_print_stacks(input_weights(input));
    pprof_print_rows(input_weights(input), request->layout);
    return true;
}

static const struct viewer {
    const char *mode, *format;
    const char *program; // NULL for the browser
} viewers[] = {
    {"gv", "ps", "gv"},
    {"evince", "pdf", "evince"},
    {"web", "svg", NULL},
    {"kcachegrind", "callgrind", "kcachegrind"},
};

// The file stays, since a viewer may hand it to another process and return at once.
static bool show(const struct viewer *viewer, struct pprof_request request, char **arguments,
                 GError **error) {
    g_autofree char *path = pprof_temporary_file(viewer->format, error);
    if (!path)
        return false;
    request.mode = viewer->format;
    if (!write_report(&request, arguments, path, error)) {
        g_unlink(path);
        return false;
    }
    command_warn("wrote %s", path);
    return viewer_open(viewer->program ? viewer->program : viewer_browser(), path,
                       !request.is_interactive, error);
}

static bool annotate(const struct pprof_request *request, char **arguments, GError **error) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, request->subject);
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    struct input_settings saved = input_settings;
    input_settings.value = (char *)request->value;
    input_settings.filter.focus = request->focus;
    input_settings.filter.ignore = request->ignore;
    int status = help_find_command(request->mode, NULL)->run(words, error);
    input_settings = saved;
    return status == EXIT_SUCCESS;
}

bool pprof_report(const struct pprof_request *request, char **arguments, GError **error) {
    if (g_str_equal(request->mode, "list") || g_str_equal(request->mode, "disasm"))
        return annotate(request, arguments, error);
    input_settings.grouping = request->grouping;
    for (size_t i = 0; i < G_N_ELEMENTS(viewers); i++)
        if (g_str_equal(request->mode, viewers[i].mode))
            return show(&viewers[i], *request, arguments, error);
    return write_report(request, arguments, request->subject, error);
}
