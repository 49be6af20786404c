#include "view/graph.h"
#include "cli/picture.h"

static struct callgraph_limits limits = CALLGRAPH_DEFAULT_LIMITS;

static int run_graph(char **arguments, GError **error) {
    const char *format = picture_format("dot", error);
    g_autoptr(Input) input = format ? input_open(arguments, error) : NULL;
    if (!input)
        return EXIT_FAILURE;
    g_autofree char *title = picture_title(input);
    g_autoptr(GString) dot = graph_dot(input_weights(input), &limits, title);
    g_autoptr(GBytes) picture = graph_render(dot, format, error);
    return picture_write(picture, error);
}

static const OptionGroup size_options = {
    "Options", (const GOptionEntry[]){
                   {"nodes", 'n', 0, G_OPTION_ARG_INT, &limits.node_count,
                    "Draw at most this many boxes (default 60; 0 for all)", "N"},
                   {"node-fraction", 0, 0, G_OPTION_ARG_DOUBLE, &limits.node_fraction,
                    "Leave out smaller boxes (default 0.005)", "F"},
                   {"edge-fraction", 0, 0, G_OPTION_ARG_DOUBLE, &limits.edge_fraction,
                    "Leave out smaller calls (default 0.001)", "F"},
                   G_OPTION_ENTRY_NULL,
               }};

const Command graph_command = {
    .name = "graph",
    .arguments = "-o FILE [BINARY] PROFILE...",
    .summary = "Draw the call graph",
    .description = "With --base, growth is red and shrinkage green. Every format but dot needs\n"
                   "Graphviz.\n",
    .examples = "hotheap graph -o app.svg /tmp/app.prof\n"
                "hotheap graph -o growth.png --base /tmp/app.0001.heap /tmp/app.0009.heap\n",
    .options = OPTION_GROUPS(&picture_options, &size_options, &value_options, &grouping_options,
                             &base_options, &filter_options, &symbol_options),
    .run = run_graph,
};
