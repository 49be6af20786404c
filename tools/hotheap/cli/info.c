#include "view/info.h"
#include "cli/input.h"
#include "cli/show_options.h"

static int run_info(char **arguments, GError **error) {
    input_settings.filter.no_fold = true; // count the stacks as the file has them
    g_autoptr(Input) input = input_open(arguments, error);
    if (!input)
        return EXIT_FAILURE;
    if (show_settings.json)
        info_print_json(input->profile);
    else
        info_print(input->profile);
    return EXIT_SUCCESS;
}

const Command info_command = {
    .name = "info",
    .arguments = "[BINARY] PROFILE...",
    .summary = "Describe a profile, and explain the process's resident memory",
    .examples = "hotheap info app.0009.heap\n"
                "hotheap info --json app.prof\n",
    .options = OPTION_GROUPS(&json_options, &symbol_options),
    .run = run_info,
};
