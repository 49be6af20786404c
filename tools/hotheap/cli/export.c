#include "cli/export.h"

#include <unistd.h>

#include "cli/output.h"
#include "cli/picture.h"
#include "format/export.h"
#include "view/export.h"

static void write_pprof(FILE *file, void *context) {
    struct input *input = context;
    input->profile->default_column = profile_find_column(input->profile, input->measure->name);
    g_autoptr(GBytes) bytes = export_pprof(input->profile);
    fwrite(g_bytes_get_data(bytes, NULL), 1, g_bytes_get_size(bytes), file);
}

static void write_folded(FILE *file, void *input) {
    export_folded(file, input_weights(input));
}

static void write_callgrind(FILE *file, void *context) {
    const struct input *input = context;
    g_autoptr(Tree) lines = tree_new(input->catalog, BY_LINE, input_settings.full_names);
    g_autoptr(Weights) weights = weights_new(lines, input->measure);
    export_callgrind(file, weights);
}

static void write_speedscope(FILE *file, void *context) {
    struct input *input = context;
    g_autofree char *title = picture_title(input);
    export_speedscope(file, input_weights(input), title);
}

static const struct format {
    const char *name;
    const char *file_names; // a regular expression for those that imply it
    void (*write)(FILE *file, void *input);
} formats[] = {
    {"pprof", "\\.(pb|pb\\.gz|pprof)$", write_pprof},
    {"folded", "\\.(folded|collapsed)$", write_folded},
    {"speedscope", "\\.json$", write_speedscope},
    {"callgrind", "callgrind[^/]*$", write_callgrind},
};

// By its name or, without one, by the name of the output.
static const struct format *find_format(const char *name, const char *path) {
    for (const struct format *format = formats; format < formats + G_N_ELEMENTS(formats); format++)
        if (name ? g_ascii_strcasecmp(name, format->name) == 0
                 : path && g_regex_match_simple(format->file_names, path,
                                                G_REGEX_CASELESS | G_REGEX_RAW, 0))
            return format;
    return NULL;
}

bool export_input(struct input *input, const char *format, const char *path, GError **error) {
    return output_stream(path, find_format(format, NULL)->write, input, error);
}

static char *format_name, *output_path;

static const OptionGroup export_options = {
    "Output",
    (const GOptionEntry[]){{"format", 0, 0, G_OPTION_ARG_FILENAME, &format_name,
                            "pprof, folded, callgrind or speedscope", "FORMAT"},
                           {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output_path,
                            "Write to FILE in place of standard output", "FILE"},
                           G_OPTION_ENTRY_NULL},
};

static int run_export(char **arguments, GError **error) {
    const struct format *format = find_format(format_name, output_path);
    if (!format)
        return command_usage_error(error,
                                   "--format must be pprof, folded, callgrind or speedscope");
    if (format->write == write_pprof && !output_path && isatty(STDOUT_FILENO))
        return command_usage_error(error, "the pprof format is binary; name a file with -o");
    g_autoptr(Input) input = input_open(arguments, error);
    return input && export_input(input, format->name, output_path, error) ? EXIT_SUCCESS
                                                                          : EXIT_FAILURE;
}

const Command export_command = {
    .name = "export",
    .arguments = "[BINARY] PROFILE...",
    .summary = "Convert profiles for other tools",
    .description =
        "The pprof format holds every value with its names, and needs no binary to be read\n"
        "again. The others hold the one that --value picks. Without --format, the name of\n"
        "the output decides: *.pb.gz, *.folded, *callgrind*, *.json.\n",
    .examples =
        "hotheap export -o app.pb.gz app.0009.heap\n"
        "hotheap export --format folded --value samples app.prof | flamegraph.pl > app.svg\n"
        "hotheap export -o callgrind.out app.prof\n",
    .options = OPTION_GROUPS(&export_options, &value_options, &grouping_options, &filter_options,
                             &symbol_options),
    .run = run_export,
};
