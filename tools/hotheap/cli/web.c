#include <unistd.h>

#include "cli/output.h"
#include "cli/page_input.h"
#include "cli/viewer.h"

// The file stays, since a browser that is already running reads it after the command has returned.
static int run_web(char **arguments, GError **error) {
    g_autoptr(GString) page = page_from_arguments(arguments, error);
    g_autofree char *directory = page ? g_dir_make_tmp("hotheap-XXXXXX", error) : NULL;
    if (!directory)
        return EXIT_FAILURE;
    g_autofree char *path = g_build_filename(directory, "report.html", NULL);
    if (!output_write(path, page->str, page->len, error)) {
        rmdir(directory);
        return EXIT_FAILURE;
    }
    command_warn("wrote %s", path);
    if (viewer_open(viewer_browser(), path, true, error))
        return EXIT_SUCCESS;
    g_prefix_error(error, "cannot start a browser; open that file yourself, or set BROWSER: ");
    return EXIT_FAILURE;
}

const Command web_command = {
    .name = "web",
    .arguments = "[BINARY] PROFILE... | PREFIX",
    .summary = "Open the page of 'report' in a browser",
    .description = "Writes the page to a private temporary directory, and runs $BROWSER or\n"
                   "xdg-open on it.\n",
    .examples = "hotheap web app.prof\n"
                "hotheap web --source /tmp/app\n",
    .options = OPTION_GROUPS(PAGE_OPTION_GROUPS),
    .run = run_web,
};
