#include "cli/annotate.h"
#include "cli/show_options.h"

static int run_list(char **arguments, GError **error) {
    return annotate_run(arguments, listing_source, error);
}

const Command list_command = {
    .name = "list",
    .arguments = "REGEX [BINARY] PROFILE...",
    .summary = "Show the source of functions, with the value of each line",
    .description = "Given only one profile, it lists the functions with the largest values.\n",
    .examples = "hotheap list parse_request app.prof\n"
                "hotheap list 'Cache::' --value alloc_space --source-dir ~/app app.0009.heap\n"
                "hotheap list load_user --base app.0001.heap app.0009.heap\n",
    .options = OPTION_GROUPS(&value_options, &limit_options, &base_options, &annotate_options,
                             &source_options, &filter_options, &symbol_options),
    .run = run_list,
};
