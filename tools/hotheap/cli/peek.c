#include "cli/input.h"
#include "view/show.h"

static int run_peek(char **arguments, GError **error) {
    if (!arguments[0] || !arguments[1])
        return command_usage_error(error, "name a function and a profile");
    g_autoptr(GRegex) pattern = filter_pattern(arguments[0], error);
    g_autoptr(Input) input = pattern ? input_open(arguments + 1, error) : NULL;
    if (!input)
        return EXIT_FAILURE;
    if (show_peek(input_weights(input), pattern))
        return EXIT_SUCCESS;
    command_warn("no %s that has a value matches '%s'", grouping_names[input->tree->grouping],
                 arguments[0]);
    return EXIT_FAILURE;
}

const Command peek_command = {
    .name = "peek",
    .arguments = "REGEX [BINARY] PROFILE...",
    .summary = "Show the callers and callees of matching functions",
    .examples = "hotheap peek '^parse_' /tmp/app.prof\n",
    .options = OPTION_GROUPS(&value_options, &grouping_options, &base_options, &filter_options,
                             &symbol_options),
    .run = run_peek,
};
