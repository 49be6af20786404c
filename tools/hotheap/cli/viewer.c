#include "cli/viewer.h"

const char *viewer_browser(void) {
    const char *browser = g_getenv("BROWSER");
    return browser && *browser ? browser : "xdg-open";
}

bool viewer_open(const char *command, const char *path, bool wait, GError **error) {
    g_autofree char *quoted = g_shell_quote(path);
    g_autofree char *line = g_strconcat(command, " ", quoted, NULL);
    int status;
    if (!wait)
        return g_spawn_command_line_async(line, error);
    return g_spawn_command_line_sync(line, NULL, NULL, &status, error) &&
           g_spawn_check_wait_status(status, error);
}
