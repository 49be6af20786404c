// What /proc says about other processes. Any of them may end at any moment, which is no error.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

// The text of /proc/PID/FILE, to be freed, or NULL.
char *procfs_read(pid_t pid, const char *file);

// The last number on a line of /proc/PID/status, such as "Tgid"; -1 if there is none.
long procfs_status(pid_t pid, const char *key);

// The interned name of a thread, or NULL.
const char *procfs_name(pid_t tid);

// Whether a process is running a program that we may not look into, such as a setuid one.
bool procfs_is_protected(pid_t pid);

// The threads of a process or, for 0, all processes, as pid_t.
GArray *procfs_list(pid_t pid);
