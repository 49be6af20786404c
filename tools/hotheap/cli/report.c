#include <unistd.h>

#include "cli/output.h"
#include "cli/page_input.h"

static char *path;

static const OptionGroup output_options = {
    "Output",
    (const GOptionEntry[]){
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "Write the page here", "FILE"},
        G_OPTION_ENTRY_NULL,
    },
};

static int run_report(char **arguments, GError **error) {
    if (!path && isatty(STDOUT_FILENO))
        return command_usage_error(error, "name a file to write, as in -o app.html");
    g_autoptr(GString) page = page_from_arguments(arguments, error);
    return page && output_write(path, page->str, page->len, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command report_command = {
    .name = "report",
    .arguments = "-o FILE.html [BINARY] PROFILE... | PREFIX",
    .summary = "Write one web page to explore a profile, a change or a series",
    .description = "The page works offline and needs no other file. A dump prefix stands for its\n"
                   "whole series, with a timeline and the suspected leaks.\n",
    .examples = "hotheap report -o app.html app.prof\n"
                "hotheap report -o leaks.html --source /tmp/app\n"
                "hotheap report -o change.html --base old.prof new.prof\n",
    .options = OPTION_GROUPS(&output_options, PAGE_OPTION_GROUPS),
    .run = run_report,
};
