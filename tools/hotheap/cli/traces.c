#include "cli/input.h"
#include "cli/show_options.h"
#include "view/show.h"

enum { USUAL_STACKS = 20 };

static int run_traces(char **arguments, GError **error) {
    g_autoptr(Input) input = input_open(arguments, error);
    if (!input)
        return EXIT_FAILURE;
    g_autofree struct churn *churn = churn_new(input->tree, input->profile, false);
    show_traces(input_weights(input), churn, show_limit(USUAL_STACKS));
    return EXIT_SUCCESS;
}

const Command traces_command = {
    .name = "traces",
    .arguments = "[BINARY] PROFILE...",
    .summary = "List whole stacks, largest first",
    .description = "A heap profile's stacks come with the mean size and lifetime of their\n"
                   "allocations, and the share that was freed within a millisecond.\n",
    .examples = "hotheap traces --by line /tmp/app.0009.heap\n"
                "hotheap traces --value alloc_objects -n 5 /tmp/app\n",
    .options = OPTION_GROUPS(&value_options, &grouping_options, &limit_options, &base_options,
                             &filter_options, &symbol_options),
    .run = run_traces,
};
