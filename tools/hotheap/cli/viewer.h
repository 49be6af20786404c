// Shows a file in another program.
#pragma once

#include <glib.h>
#include <stdbool.h>

// The command that $BROWSER names, or xdg-open.
const char *viewer_browser(void);

// Runs `command`, which is split as a shell would, with `path` as a further word. With `wait`, a
// status other than 0 is an error.
bool viewer_open(const char *command, const char *path, bool wait, GError **error);
