// The client of the control socket of a process that runs under HOTHEAP_CONTROL.
#pragma once

#include "model/profile.h"
#include "symbol/symbolizer.h"

// A refusal is the process's answer; the others mean that there was none.
#define CONTROL_ERROR g_quark_from_static_string("control")
enum { CONTROL_REFUSED, CONTROL_UNREACHABLE };

// Connects to nothing yet. Several threads may use it at once.
struct control *control_new(pid_t pid);
void control_free(struct control *control);
typedef struct control Control;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Control, control_free)

// How long a call waits for a process that is silent; a minute unless set.
void control_set_patience(struct control *control, int seconds);

// Reads a command line's PID. A bad one is a G_OPTION_ERROR.
bool control_parse_pid(const char *word, pid_t *pid, GError **error);

// The answer to a request. Where the process may write a file of its own instead, give `file`: the
// answer is then empty, and that is set to the path, to be freed.
GBytes *control_call(struct control *control, const char *request, char **file, GError **error);

// cpu-on, with an open file in which the process keeps the profile so far. Answers with the status.
GBytes *control_start_cpu(struct control *control, int file, GError **error);

// Samples the CPU for some seconds, or fails as soon as the socket `watched` is closed.
GBytes *control_sample_cpu(struct control *control, double seconds, int watched, GError **error);

// The live heap profile, over `catalog` and not yet named.
struct profile *control_heap(struct control *control, struct catalog *catalog, GError **error);

// Fills in the binary and the sysroot, where they are unset, so that files are found as the process
// sees them: inside its container, or since deleted.
void control_symbol_options(const struct control *control, struct symbol_options *options);
