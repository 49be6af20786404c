#include "view/flame/flame.h"

#include "view/graphviz.h"
#include "view/text.h"

__asm__(".pushsection .rodata\nflame_script: .incbin \"" FLAME_SCRIPT "\"\n.byte 0\n.popsection");
extern const char flame_script[] __attribute__((visibility("hidden")));

// In pixels. flame.js, which lays boxes out again when they are zoomed, has the same.
enum { WIDTH = 1200, MARGIN = 10, ROW = 17, HEADER = 80, FONT = 11, PADDING = 3 };
static const double CHARACTER = 0.602 * FONT, NARROWEST = 0.1;
enum { DEEPEST = 4096, FEWEST_CHARACTERS = 4, TITLE_LIMIT = 130 };

struct box {
    const struct outline_entry *entry;
    const char *name;
    double x, y, width; // from the top left
    struct short_text colour;
};

struct layout {
    GArray *entries, *boxes;
    int height;
    char *lines[3]; // of the header
};

static struct short_text colour(double red, double green, double blue) {
    struct short_text result;
    g_snprintf(result.text, sizeof result.text, "#%02x%02x%02x", (int)red, (int)green, (int)blue);
    return result;
}

static struct short_text colour_of(const struct measure *measure, const struct box *box) {
    struct amount amount = box->entry->total;
    if (measure->is_change) {
        if (amount_is_zero(amount) || amount_is_noise(amount))
            return colour(221, 221, 221);
        double net = 0.25 + 0.75 * MIN(fabs(amount.value) / box->entry->width, 1);
        return amount.value > 0 ? colour(235 + 13 * net, 235 - 95 * net, 235 - 105 * net)
                                : colour(235 - 105 * net, 235 - 25 * net, 235 - 85 * net);
    }
    // A function has the same colour wherever it appears.
    uint32_t hash = g_str_hash(box->name) * 0x9e3779b1;
    double hue = (hash >> 24) / 255.0, shade = (hash >> 16 & 0xff) / 255.0;
    return colour(240 + 15 * shade, 140 + 80 * hue, 80 + 40 * shade);
}

static const char *legend(const struct measure *measure) {
    return measure->is_change
               ? "Width is how much changed. Red grew, green shrank, and grey is even "
                 "or within the sampling error. 100% is the old total."
               : "";
}

// The stacks hang from the top, so that a browser opens on them and not on one tall spike.
static struct layout lay_out(const struct weights *weights, bool bottom_up, const char *title) {
    const double room = WIDTH - 2 * MARGIN;
    struct outline_options options = {.bottom_up = bottom_up,
                                      .min_fraction = NARROWEST / room,
                                      .max_depth = DEEPEST,
                                      .by_name = !bottom_up};
    struct layout layout = {
        outline_entries(weights, &options), g_array_new(FALSE, FALSE, sizeof(struct box)),
        .lines = {text_name(title, TITLE_LIMIT), text_headline(weights->measure),
                  g_strdup(legend(weights->measure))}};
    const struct outline_entry *entries = (void *)layout.entries->data;
    uint32_t rows = 1;
    for (guint i = 0; i < layout.entries->len; i++)
        rows = MAX(rows, entries[i].depth + 1);
    layout.height = HEADER + rows * ROW + MARGIN;

    g_autofree double *next_x = g_new(double, rows + 1); // by depth
    next_x[0] = MARGIN;
    for (guint i = 0; i < layout.entries->len; i++) {
        uint32_t depth = entries[i].depth;
        struct box box = {&entries[i], weights->tree->sites[entries[i].site].name, next_x[depth],
                          HEADER + ROW * depth,
                          .width = room * entries[i].width / weights->width[ROOT_NODE]};
        box.colour = colour_of(weights->measure, &box);
        next_x[depth + 1] = box.x;
        next_x[depth] += box.width;
        g_array_append_val(layout.boxes, box);
    }
    return layout;
}

static void layout_clear(struct layout *layout) {
    g_array_unref(layout->entries);
    g_array_unref(layout->boxes);
    for (size_t i = 0; i < G_N_ELEMENTS(layout->lines); i++)
        g_free(layout->lines[i]);
}

// As much of the name as fits: its scope goes first, and then its end.
static char *label_of(const struct box *box) {
    int fits = (box->width - 2 * PADDING) / CHARACTER;
    if (fits < FEWEST_CHARACTERS)
        return g_strdup("");
    g_autofree char *name = text_name(box->name, TEXT_NAME_LIMIT);
    const char *scope_end = g_utf8_strlen(name, -1) > fits ? g_strrstr(name, "::") : NULL;
    const char *shown = scope_end ? scope_end + strlen("::") : name;
    if (g_utf8_strlen(shown, -1) <= fits)
        return g_strdup(shown);
    return g_strdup_printf("%.*s…", (int)(g_utf8_offset_to_pointer(shown, fits - 1) - shown),
                           shown);
}

static void append_markup(GString *svg, const char *format, ...) G_GNUC_PRINTF(2, 3);
static void append_markup(GString *svg, const char *format, ...) {
    va_list values;
    va_start(values, format);
    g_autofree char *markup = g_markup_vprintf_escaped(format, values);
    va_end(values);
    g_string_append(svg, markup);
}

static void append_svg_box(GString *svg, const struct measure *measure, const struct box *box) {
    g_autofree char *name = text_name(box->name, TEXT_NAME_LIMIT), *label = label_of(box);
    g_autofree char *name_markup = g_markup_escape_text(name, -1);
    struct amount amount = box->entry->total;
    struct short_text error = text_error(measure, amount), share = text_share(measure, amount);
    g_string_append_printf(svg,
                           "<g><title>%s (%s%s%s%s%s)</title>"
                           "<rect x=\"%.3f\" y=\"%.0f\" width=\"%.3f\" height=\"%d\" fill=\"%s\"/>",
                           name_markup, text_amount(measure, amount).text, *error.text ? " " : "",
                           error.text, *share.text ? ", " : "", share.text, box->x, box->y,
                           box->width, ROW - 1, box->colour.text);
    if (*label)
        append_markup(svg, "<text x=\"%.2f\" y=\"%.0f\">%s</text>", box->x + PADDING,
                      box->y + FONT + 1, label);
    g_string_append(svg, "</g>\n");
}

GString *flame_svg(const struct weights *weights, bool bottom_up, const char *title) {
    struct layout layout = lay_out(weights, bottom_up, title);
    GString *svg = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    g_string_append_printf(svg,
                           "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                           "font-family=\"DejaVu Sans Mono,monospace\" font-size=\"%d\">\n"
                           "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
                           WIDTH, layout.height, FONT);
    for (size_t i = 0; i < G_N_ELEMENTS(layout.lines); i++)
        append_markup(svg, "<text x=\"%d\" y=\"%d\" font-weight=\"%s\">%s</text>\n", MARGIN,
                      (int)(i + 1) * ROW + PADDING, i == 1 ? "bold" : "normal", layout.lines[i]);
    g_string_append_printf(
        svg,
        "<text id=\"status\" x=\"%d\" y=\"%d\" fill=\"#666\"/>\n"
        "<style>#boxes rect{stroke:#fff;stroke-width:.3}</style>\n<g id=\"boxes\">\n",
        MARGIN, HEADER - 2 * PADDING);
    for (guint i = 0; i < layout.boxes->len; i++)
        append_svg_box(svg, weights->measure, &g_array_index(layout.boxes, struct box, i));
    layout_clear(&layout);
    g_string_append_printf(
        svg, "</g>\n<script type=\"text/javascript\"><![CDATA[\n%s]]></script>\n</svg>\n",
        flame_script);
    return svg;
}

// Graphviz places centres in points from the bottom left, and sizes in inches.
static void append_dot_box(GString *dot, int height, const struct box *box, const char *label) {
    g_string_append_printf(dot, "  b%zu [pos=\"%.2f,%.1f\" width=%.4f fillcolor=\"%s\" label=\"",
                           dot->len, box->x + box->width / 2, height - box->y - ROW / 2.0,
                           box->width / 72, box->colour.text);
    graphviz_append_text(dot, label);
    g_string_append(dot, *label ? "\\l\"];\n" : "\"];\n");
}

GString *flame_dot(const struct weights *weights, bool bottom_up, const char *title) {
    struct layout layout = lay_out(weights, bottom_up, title);
    GString *dot = g_string_new(NULL);
    g_string_printf(
        dot,
        "graph flame {\n  graph [layout=nop2 pad=0.14];\n"
        "  node [shape=box style=filled color=white penwidth=0.3 fixedsize=shape margin=0.04 "
        "height=%.4f fontname=\"DejaVu Sans Mono\" fontsize=%d];\n",
        (ROW - 1) / 72.0, FONT - 1);
    for (size_t i = 0; i < G_N_ELEMENTS(layout.lines); i++)
        append_dot_box(dot, layout.height,
                       &(struct box){.x = MARGIN,
                                     .y = MARGIN + i * ROW,
                                     .width = WIDTH - 2 * MARGIN,
                                     .colour = {"white"}},
                       layout.lines[i]);
    for (guint i = 0; i < layout.boxes->len; i++) {
        const struct box *box = &g_array_index(layout.boxes, struct box, i);
        g_autofree char *label = label_of(box);
        if (box->width >= 1) // Graphviz draws nothing narrower
            append_dot_box(dot, layout.height, box, label);
    }
    layout_clear(&layout);
    return g_string_append(dot, "}\n");
}
