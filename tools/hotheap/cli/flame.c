#include "view/flame/flame.h"
#include "cli/picture.h"
#include "view/graph.h"

static gboolean bottom_up;

static GBytes *draw(struct input *input, const char *format, GError **error) {
    g_autofree char *title = picture_title(input);
    if (g_str_equal(format, "svg"))
        return g_string_free_to_bytes(flame_svg(input_weights(input), bottom_up, title));
    g_autoptr(GString) dot = flame_dot(input_weights(input), bottom_up, title);
    return graph_render(dot, format, error);
}

static int run_flame(char **arguments, GError **error) {
    const char *format = picture_format("svg", error);
    g_autoptr(Input) input = format ? input_open(arguments, error) : NULL;
    g_autoptr(GBytes) picture = input ? draw(input, format, error) : NULL;
    return picture_write(picture, error);
}

static const OptionGroup flame_options = {"Direction",
                                          (const GOptionEntry[]){
                                              {"bottom-up", 0, 0, G_OPTION_ARG_NONE, &bottom_up,
                                               "Start from the leaves, not the roots", NULL},
                                              G_OPTION_ENTRY_NULL,
                                          }};

const Command flame_command = {
    .name = "flame",
    .arguments = "-o FILE [BINARY] PROFILE...",
    .summary = "Draw a flame graph",
    .description =
        "SVG needs nothing installed; the other formats need Graphviz. With --base, a\n"
        "box is as wide as what changed in it, red for growth and green for shrinkage.\n",
    .examples = "hotheap flame -o app.svg /tmp/app.prof\n"
                "hotheap flame -o growth.svg --base /tmp/app.0001.heap /tmp/app.0009.heap\n",
    .options = OPTION_GROUPS(&picture_options, &flame_options, &value_options, &grouping_options,
                             &base_options, &filter_options, &symbol_options),
    .run = run_flame,
};
