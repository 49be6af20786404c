#include "cli/input.h"
#include "cli/show_options.h"
#include "view/json.h"
#include "view/show.h"

enum { USUAL_ROWS = 30 };

static int run_top(char **arguments, GError **error) {
    g_autoptr(Input) input = input_open(arguments, error);
    if (!input)
        return EXIT_FAILURE;
    bool of_allocations = g_str_has_prefix(input->measure->name, "alloc_");
    g_autofree struct churn *churn = !input->base && (show_settings.json || of_allocations)
                                         ? churn_new(input->tree, input->profile, true)
                                         : NULL;
    bool of_perf_events = input->profile->info.kind == PROFILE_EVENTS;
    g_autofree struct origins *origins = of_perf_events && input->tree->grouping < BY_ADDRESS
                                             ? origins_new(input_weights(input))
                                             : NULL;
    if (show_settings.json)
        json_print_table(input_weights(input), show_settings.order, churn, origins);
    else
        show_top(input_weights(input), show_settings.order, churn, origins, show_limit(USUAL_ROWS));
    return EXIT_SUCCESS;
}

const Command top_command = {
    .name = "top",
    .arguments = "[BINARY] PROFILE...",
    .summary = "List the functions that hold the most memory or take the most time",
    .description = "'self' is a function's own share, and 'children' adds all that it calls.\n"
                   "'error' is half the width of the 95% interval. With --value alloc_space or\n"
                   "alloc_objects, rows also give the mean size and lifetime of allocations.\n",
    .examples = "hotheap top /tmp/app.prof\n"
                "hotheap top --by line --focus parse /tmp/app.prof\n"
                "hotheap top --value alloc_objects /tmp/app.0009.heap\n",
    .options = OPTION_GROUPS(&value_options, &grouping_options, &order_options, &limit_options,
                             &json_options, &base_options, &filter_options, &symbol_options),
    .run = run_top,
};
