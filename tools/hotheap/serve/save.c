#include "serve/save.h"

#include "format/span.h"

#include <errno.h>
#include <glib/gstdio.h>

static bool fail_to_write(const char *path, GError **error) {
    g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(errno), "cannot write to %s: %s", path,
                g_strerror(errno));
    return false;
}

static char *host_directory(const char *directory) {
    g_autofree char *absolute = g_canonicalize_filename(directory ?: ".", NULL);
    return g_build_filename(absolute, g_get_host_name(), NULL);
}

static bool make_directory(const char *path, GError **error) {
    return (g_mkdir_with_parents(path, 0777) == 0 && g_access(path, W_OK) == 0) ||
           fail_to_write(path, error);
}

// A value of the process's status, made fit for a file's name.
static char *status_word(GBytes *status, const char *key) {
    for (struct span text = span_of_bytes(status), line; span_take_line(&text, &line);)
        if (span_take(&line, key))
            return g_strdelimit(g_strndup(line.start, span_length(line)), "/", '_');
    return g_strdup("unknown");
}

static char *write_file(const char *path, GBytes *bytes, GError **error) {
    bool written = g_file_set_contents_full(
        path, g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes),
        G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0666, error);
    return written ? g_strdup(path) : NULL;
}

static char *first_free_path(const char *stem, int digits, const char *suffix) {
    for (unsigned number = 1;; number++) {
        char *path = g_strdup_printf("%s.%0*u%s", stem, digits, number, suffix);
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            return path;
        g_free(path);
    }
}

char *save_heap(struct control *control, const char *directory, GError **error) {
    char *own_file = NULL;
    g_autoptr(GBytes) bytes = control_call(control, "dump", &own_file, error);
    if (!bytes || own_file)
        return own_file;
    g_autoptr(GBytes) status = control_call(control, "status", NULL, error);
    g_autofree char *host = host_directory(directory);
    if (!status || !make_directory(host, error))
        return NULL;
    g_autofree char *name = status_word(status, "name: ");
    g_autofree char *pid = status_word(status, "pid: ");
    g_autofree char *prefix = g_strdup_printf("%s/%s.%s", host, name, pid);
    g_autofree char *path = first_free_path(prefix, 4, ".heap");
    return write_file(path, bytes, error);
}

char *save_cpu(struct control *control, const char *directory, GError **error) {
    // All that can fail comes first, because the process hands a profile over only once. It may
    // have none, so a new directory does not stay.
    g_autoptr(GBytes) status = control_call(control, "status", NULL, error);
    g_autofree char *host = host_directory(directory);
    bool existed = g_file_test(host, G_FILE_TEST_EXISTS);
    if (!status || !make_directory(host, error))
        return NULL;
    if (!existed)
        g_rmdir(host);

    char *own_file = NULL;
    g_autoptr(GBytes) bytes = control_call(control, "cpu-off", &own_file, error);
    if (!bytes || own_file || !make_directory(host, error))
        return own_file;
    g_autofree char *name = status_word(status, "name: ");
    g_autofree char *path = g_strdup_printf("%s/%s.prof", host, name);
    g_autofree char *older = first_free_path(path, 1, "");
    if (g_rename(path, older) != 0 && errno != ENOENT && !fail_to_write(older, error))
        return NULL;
    return write_file(path, bytes, error);
}
