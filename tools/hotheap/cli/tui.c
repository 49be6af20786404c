#include "cli/annotate.h"
#include "view/tui/browser.h"

// Enough to show all of any function that people write.
enum { SOURCE_MARGIN = 100 };

static int run_tui(char **arguments, GError **error) {
    g_autoptr(Input) input = input_open(arguments, error);
    if (!input)
        return EXIT_FAILURE;
    struct browser_options options = {
        .title = input->profile->info.path ?: input->paths->pdata[0],
        .profile = input->profile,
        .base = input->base,
        .value = input_settings.value,
        .normalize = input_settings.normalize,
        .grouping = input_settings.grouping,
        .listing = {input->catalog, input->symbolizer, annotate_sources(),
                    input_settings.full_names, SOURCE_MARGIN},
    };
    bool good = browser_run(&options, error);
    sources_free(options.listing.sources);
    return good ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command tui_command = {
    .name = "tui",
    .arguments = "[BINARY] PROFILE...",
    .summary = "Browse a profile in the terminal",
    .description = "Enter unfolds call chains, a annotates, / searches and ? lists the keys.\n",
    .examples = "hotheap tui app.prof\n"
                "hotheap tui --base app.0001.heap app.0009.heap\n",
    .options = OPTION_GROUPS(&value_options, &grouping_options, &base_options, &filter_options,
                             &source_options, &symbol_options),
    .run = run_tui,
};
