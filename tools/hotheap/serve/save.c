#include "serve/save.h"

#include "format/span.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>

#define COPY_KEY "cpu-on-file: "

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

// NULL if the process's status has no such line.
static char *status_value(GBytes *status, const char *key) {
    for (struct span text = span_of_bytes(status), line; span_take_line(&text, &line);)
        if (span_take(&line, key))
            return g_strndup(line.start, span_length(line));
    return NULL;
}

// The same, made fit for a file's name.
static char *status_word(GBytes *status, const char *key) {
    return g_strdelimit(status_value(status, key) ?: g_strdup("unknown"), "/", '_');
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

static char *cpu_path(const char *host, GBytes *status) {
    g_autofree char *name = status_word(status, "name: ");
    return g_strdup_printf("%s/%s.prof", host, name);
}

static bool move_aside(const char *path, GError **error) {
    g_autofree char *older = first_free_path(path, 1, "");
    return g_rename(path, older) == 0 || errno == ENOENT || fail_to_write(older, error);
}

static bool is_copy_of_running_profile(const char *path, GBytes *status) {
    g_autofree char *copy = status_value(status, COPY_KEY);
    struct stat named, kept;
    return copy && stat(path, &named) == 0 && stat(copy, &kept) == 0 &&
           named.st_dev == kept.st_dev && named.st_ino == kept.st_ino;
}

GBytes *save_begin_cpu(struct control *control, const char *directory, GError **error) {
    g_autoptr(GBytes) status = control_call(control, "status", NULL, error);
    g_autofree char *running = status ? status_value(status, COPY_KEY) : NULL;
    if (!status || running)
        return g_steal_pointer(&status);
    g_autofree char *host = host_directory(directory);
    g_autofree char *path = cpu_path(host, status);
    if (!make_directory(host, error) || !move_aside(path, error))
        return NULL;
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0 && !fail_to_write(path, error))
        return NULL;
    GBytes *answer = control_start_cpu(control, file, error);
    close(file);
    return answer;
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
    g_autofree char *path = cpu_path(host, status);
    if (!is_copy_of_running_profile(path, status) && !move_aside(path, error))
        return NULL;
    return write_file(path, bytes, error);
}
