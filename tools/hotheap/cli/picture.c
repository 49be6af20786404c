#include "cli/picture.h"

#include <unistd.h>

#include "cli/output.h"
#include "view/graph.h"

static char *path, *format;

const OptionGroup picture_options = {"Options", (const GOptionEntry[]){
                                                    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &path,
                                                     "Its extension picks the format", "FILE"},
                                                    {"format", 0, 0, G_OPTION_ARG_FILENAME, &format,
                                                     "svg, png, pdf, gif, jpg, ps or dot", "NAME"},
                                                    G_OPTION_ENTRY_NULL,
                                                }};

const char *picture_format(const char *usual, GError **error) {
    if (!path && isatty(STDOUT_FILENO)) {
        command_usage_error(error, "name a file to write, as in -o app.svg");
        return NULL;
    }
    g_autofree char *base = g_path_get_basename(path ? path : "-");
    const char *dot = strrchr(base, '.');
    g_autofree char *name = g_ascii_strdown(format ? format : dot ? dot + 1 : usual, -1);
    if (graph_has_format(name))
        return intern(name);
    command_usage_error(error, "'%s' is no picture format; use svg, png, pdf, gif, jpg, ps or dot",
                        name);
    return NULL;
}

static void append_files(GString *title, const struct profile_info *info) {
    g_autofree char *name = g_path_get_basename(info->path ? info->path : "-");
    g_string_append(title, name);
    if (info->file_count > 1)
        g_string_append_printf(title, " and %u more", info->file_count - 1);
}

char *picture_title(const struct input *input) {
    GString *title = g_string_new(NULL);
    if (input->profile->info.program) {
        g_autofree char *program = g_path_get_basename(input->profile->info.program);
        g_string_printf(title, "%s: ", program);
    }
    if (input->base) {
        append_files(title, &input->base->info);
        g_string_append(title, " → ");
    }
    append_files(title, &input->profile->info);
    return g_string_free(title, FALSE);
}

int picture_write(GBytes *picture, GError **error) {
    return picture && output_write(path, g_bytes_get_data(picture, NULL), g_bytes_get_size(picture),
                                   error)
               ? EXIT_SUCCESS
               : EXIT_FAILURE;
}
