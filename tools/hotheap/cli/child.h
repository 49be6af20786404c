// Runs another program so that it feels as if it had been started directly: it has our terminal
// and descriptors, it gets the signals sent to us, and we end as it did. One child at a time.
#pragma once

#include <glib.h>
#include <stdbool.h>

struct child {
    pid_t pid;
    const char *program;
    int gate; // a socket to the child, which exec closes
};

// Forks a child that waits for child_exec, so that the caller can attach to it first; it ends
// quietly if we do. `environment` is NULL for our own. Signals are passed on from here.
bool child_fork(struct child *child, char **command, char **environment, GError **error);

// Lets the child become the command, and returns 0. If it cannot, reaps it and returns what a
// shell would: 127 for a missing program, and otherwise 126.
int child_exec(struct child *child, GError **error);

// Waits for the child to end, stops passing on signals, and returns the status of waitpid.
int child_wait(struct child *child);

// The exit status for us, given the child's. If a signal killed the child, it kills us too: a
// shell tells the two apart, for instance to leave a loop on Ctrl-C. Flushes stdio first.
int child_end_alike(int wait_status);
