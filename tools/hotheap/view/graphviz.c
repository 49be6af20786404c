#include "view/graphviz.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "view/graph.h"
#include "view/text.h"

void graphviz_append_text(GString *dot, const char *text) {
    for (; *text; text++) {
        if (*text == '&') {
            g_string_append(dot, "&amp;");
            continue;
        }
        if (*text == '"' || *text == '\\')
            g_string_append_c(dot, '\\');
        g_string_append_c(dot, *text);
    }
}

// Graphviz reads the backslashes of a tooltip twice.
void graphviz_append_tooltip(GString *dot, const char *name) {
    g_autofree char *text = text_name(name, TEXT_NAME_LIMIT);
    g_autoptr(GString) once = g_string_new(text);
    g_string_replace(once, "\\", "\\\\", 0);
    graphviz_append_text(dot, once->str);
}

bool graph_has_format(const char *format) {
    static const char *const formats[] = {"dot", "gv", "svg", "pdf",  "png",
                                          "gif", "ps", "jpg", "jpeg", NULL};
    return g_strv_contains(formats, format);
}

static bool run_dot(const char *format, int source, int picture, GError **error) {
    g_autofree char *program = g_find_program_in_path("dot");
    if (!program) {
        g_set_error(error, G_SPAWN_ERROR, G_SPAWN_ERROR_NOENT,
                    "drawing %s needs Graphviz, and its dot program is not on the PATH. Install "
                    "graphviz, or write a .dot file or an SVG flame graph, which need nothing",
                    format);
        return false;
    }
    // Graphviz's own PostScript has Latin-1 only; Cairo's has every character.
    g_autofree char *option =
        g_strconcat("-T", format, g_str_equal(format, "ps") ? ":cairo" : "", NULL);
    GPid child;
    int status = 0;
    if (!g_spawn_async_with_fds(NULL, (char *[]){program, option, NULL}, NULL,
                                G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &child, source, picture, -1,
                                error))
        return false;
    waitpid(child, &status, 0);
    if (g_spawn_check_wait_status(status, error))
        return true;
    g_prefix_error(error, "Graphviz could not draw the graph: ");
    return false;
}

// Files in memory stand in for pipes, so neither side can block the other.
GBytes *graph_render(const GString *dot, const char *format, GError **error) {
    if (g_str_equal(format, "dot") || g_str_equal(format, "gv"))
        return g_bytes_new(dot->str, dot->len);
    int source = memfd_create("graph", MFD_CLOEXEC), picture = memfd_create("picture", MFD_CLOEXEC);
    g_autoptr(GMappedFile) mapped = NULL;
    if (source < 0 || picture < 0 || pwrite(source, dot->str, dot->len, 0) != (ssize_t)dot->len)
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                    "cannot hand the graph to Graphviz: %s", g_strerror(errno));
    else if (run_dot(format, source, picture, error))
        mapped = g_mapped_file_new_from_fd(picture, FALSE, error);
    close(source);
    close(picture);
    return mapped ? g_mapped_file_get_bytes(mapped) : NULL;
}
