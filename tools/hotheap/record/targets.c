#include "record/targets.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/procfs.h"

enum { KERNEL_NAME_LENGTH = 15 }; // the kernel cuts a process's name to this

struct targets {
    struct attachments *attachments;
    struct processes *processes;
    struct hotheap_collector_counts *counts;
    char *name;
    bool (*filter)(pid_t, void *);
    void *filter_context;
    bool searching;
    GArray *exits;       // pidfds of the given processes that have not ended
    GHashTable *refused; // pids not to try again
};

// Returns 0 or errno.
static int attach(struct targets *targets, pid_t pid) {
    int code = attachments_add(targets->attachments, pid);
    if (code)
        return code;
    targets->counts->processes++;
    g_autoptr(GArray) threads = procfs_list(pid);
    for (guint i = 0; i < threads->len; i++)
        processes_thread(targets->processes, pid, g_array_index(threads, pid_t, i));
    return 0;
}

// Sampling ourselves would feed on itself: every sample makes work that is sampled.
static bool is_new(const struct targets *targets, pid_t pid) {
    return pid != getpid() && !processes_contain(targets->processes, pid) &&
           !g_hash_table_contains(targets->refused, GINT_TO_POINTER(pid));
}

static void attach_if_allowed(struct targets *targets, pid_t pid) {
    if (!is_new(targets, pid) ||
        (targets->filter && !targets->filter(pid, targets->filter_context)))
        return;
    int code = attach(targets, pid);
    if (code && code != ESRCH) {
        g_hash_table_add(targets->refused, GINT_TO_POINTER(pid));
        targets->counts->refused++;
    }
}

// Children that start later inherit the events. These are the ones that are there already.
static void attach_descendants(struct targets *targets, GHashTable *family) {
    g_autoptr(GArray) pids = procfs_list(0);
    g_autofree long *parents = g_new(long, pids->len);
    for (guint i = 0; i < pids->len; i++)
        parents[i] = procfs_status(g_array_index(pids, pid_t, i), "PPid");
    for (guint known = 0; known < g_hash_table_size(family);) {
        known = g_hash_table_size(family);
        for (guint i = 0; i < pids->len; i++) {
            pid_t pid = g_array_index(pids, pid_t, i);
            if (g_hash_table_contains(family, GINT_TO_POINTER(parents[i])) &&
                g_hash_table_add(family, GINT_TO_POINTER(pid)))
                attach_if_allowed(targets, pid);
        }
    }
}

static bool has_name(pid_t pid, const char *name) {
    g_autofree char *short_name = procfs_read(pid, "comm");
    size_t length = MIN(strlen(name), KERNEL_NAME_LENGTH);
    if (!short_name || strncmp(short_name, name, length) != 0 ||
        strcmp(short_name + length, "\n") != 0)
        return false;
    if (!name[length])
        return true;
    // The rest of a long name is in the first word of the command line, or the second for a script.
    g_autofree char *path = g_strdup_printf("/proc/%d/cmdline", pid), *words = NULL;
    size_t size;
    if (!g_file_get_contents(path, &words, &size, NULL))
        return false;
    for (const char *word = words; word < words + size; word += strlen(word) + 1) {
        const char *slash = strrchr(word, '/');
        if (!strcmp(slash ? slash + 1 : word, name))
            return true;
    }
    return false;
}

bool targets_searching(const struct targets *targets) {
    return targets->searching;
}

void targets_scan(struct targets *targets) {
    g_autoptr(GArray) pids = procfs_list(0);
    g_autoptr(GHashTable) family = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < pids->len; i++) {
        pid_t pid = g_array_index(pids, pid_t, i);
        if (!is_new(targets, pid) || (targets->name && !has_name(pid, targets->name)))
            continue;
        attach_if_allowed(targets, pid);
        if (targets->name && processes_contain(targets->processes, pid))
            g_hash_table_add(family, GINT_TO_POINTER(pid));
    }
    if (g_hash_table_size(family))
        attach_descendants(targets, family);
}

static bool attach_given(struct targets *targets, pid_t pid, GError **error) {
    long leader = pid > 0 ? procfs_status(pid, "Tgid") : -1;
    if (leader > 0 && leader != pid)
        return record_fail(error, "%d is a thread; give its process, %ld", pid, leader);
    int exit = (int)syscall(SYS_pidfd_open, pid, 0);
    if (exit >= 0)
        g_array_append_val(targets->exits, exit);
    int code = exit < 0 ? errno : attach(targets, pid);
    if (code)
        event_explain(NULL, pid, code, error);
    return !code;
}

struct targets *targets_open(const struct hotheap_collector_settings *settings,
                             struct attachments *attachments, struct processes *processes,
                             struct hotheap_collector_counts *counts, GError **error) {
    struct targets *targets = g_new(struct targets, 1);
    *targets = (struct targets){
        .attachments = attachments,
        .processes = processes,
        .counts = counts,
        .name = g_strdup(settings->name),
        .filter = settings->filter,
        .filter_context = settings->filter_context,
        .searching = settings->name || !settings->pid_count,
        .exits = g_array_new(false, false, sizeof(int)),
        .refused = g_hash_table_new(NULL, NULL),
    };
    g_autoptr(GHashTable) family = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < settings->pid_count; i++) {
        pid_t pid = settings->pids[i];
        if (g_hash_table_add(family, GINT_TO_POINTER(pid)) && !attach_given(targets, pid, error)) {
            targets_close(targets);
            return NULL;
        }
    }
    if (settings->pid_count && !settings->wait_for_exec)
        attach_descendants(targets, family);
    if (targets->searching)
        targets_scan(targets);
    return targets;
}

void targets_close(struct targets *targets) {
    for (guint i = 0; i < targets->exits->len; i++)
        close(g_array_index(targets->exits, int, i));
    g_array_unref(targets->exits);
    g_hash_table_unref(targets->refused);
    g_free(targets->name);
    g_free(targets);
}

int targets_exit_descriptor(const struct targets *targets) {
    return targets->exits->len ? g_array_index(targets->exits, int, 0) : -1;
}

bool targets_ended(struct targets *targets) {
    while (targets->exits->len) {
        struct pollfd polled = {.fd = targets_exit_descriptor(targets), .events = POLLIN};
        if (poll(&polled, 1, 0) <= 0)
            return false;
        close(polled.fd);
        g_array_remove_index_fast(targets->exits, 0);
    }
    return !targets->searching;
}
