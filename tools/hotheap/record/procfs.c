#include "record/procfs.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "format/span.h"

char *procfs_read(pid_t pid, const char *file) {
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, file);
    char *text;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : NULL;
}

long procfs_status(pid_t pid, const char *key) {
    g_autofree char *status = procfs_read(pid, "status");
    long number = -1;
    for (struct span rest = span_of(status ?: ""), line; span_take_line(&rest, &line);) {
        uint64_t value;
        if (span_equals(span_take_until(&line, ':'), key))
            while (span_take_decimal(&line, &value))
                number = (long)value;
    }
    return number;
}

const char *procfs_name(pid_t tid) {
    g_autofree char *name = procfs_read(tid, "comm");
    if (!name || !*name)
        return NULL;
    name[strlen(name) - 1] = '\0';
    return intern(name);
}

bool procfs_is_protected(pid_t pid) {
    g_autofree char *path = g_strdup_printf("/proc/%d/exe", pid);
    char byte;
    return readlink(path, &byte, 1) < 0 && errno == EACCES && procfs_status(pid, "VmSize") > 0;
}

GArray *procfs_list(pid_t pid) {
    g_autofree char *path = pid ? g_strdup_printf("/proc/%d/task", pid) : g_strdup("/proc");
    GArray *ids = g_array_new(false, false, sizeof(pid_t));
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        pid_t id = (pid_t)strtol(name, NULL, 10);
        if (id > 0)
            g_array_append_val(ids, id);
    }
    return ids;
}
