#include "cli/input.h"
#include "view/show.h"

static gboolean bottom_up;
static double min_percent = 1;
static int depth;

static int run_tree(char **arguments, GError **error) {
    if (!(min_percent >= 0 && min_percent <= 100) || depth < 0)
        return command_usage_error(error, "--min-percent takes 0 to 100, and --depth 0 or more");
    g_autoptr(Input) input = input_open(arguments, error);
    if (!input)
        return EXIT_FAILURE;
    show_tree(input_weights(input), &(struct outline_options){.bottom_up = bottom_up,
                                                              .min_fraction = min_percent / 100,
                                                              .max_depth = depth});
    return EXIT_SUCCESS;
}

static const OptionGroup tree_options = {
    "Options",
    (const GOptionEntry[]){
        {"bottom-up", 0, 0, G_OPTION_ARG_NONE, &bottom_up, "Go from leaves to their callers", NULL},
        {"min-percent", 0, 0, G_OPTION_ARG_DOUBLE, &min_percent,
         "Leave out smaller branches (default 1)", "P"},
        {"depth", 0, 0, G_OPTION_ARG_INT, &depth, "Show only this many levels", "N"},
        G_OPTION_ENTRY_NULL,
    }};

const Command tree_command = {
    .name = "tree",
    .arguments = "[BINARY] PROFILE...",
    .summary = "Show the call tree, top down or bottom up",
    .description = "The tree is indented only where it branches: a name straight under another is\n"
                   "its only callee, or with --bottom-up its only caller.\n",
    .examples = "hotheap tree --show-from main /tmp/app.prof\n"
                "hotheap tree --bottom-up --depth 4 /tmp/app.0009.heap\n",
    .options = OPTION_GROUPS(&tree_options, &value_options, &grouping_options, &base_options,
                             &filter_options, &symbol_options),
    .run = run_tree,
};
