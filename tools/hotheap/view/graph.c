#include "view/graph.h"

#include "view/graphviz.h"
#include "view/text.h"

enum { NAME_LIMIT = 90, NAME_LINE = 32, SMALLEST_FONT = 11, LARGEST_FONT = 28 };

struct tint {
    double red, green, blue;
};

static const struct tint GREY = {150, 150, 150}, HOT = {217, 72, 1}, GROWN = {203, 24, 29},
                         SHRUNK = {27, 138, 62}, WHITE = {255, 255, 255};

struct drawing {
    GString *dot;
    const struct weights *weights;
    double largest_flat;
};

static struct tint blend(struct tint from, struct tint to, double part) {
    return (struct tint){from.red + part * (to.red - from.red),
                         from.green + part * (to.green - from.green),
                         from.blue + part * (to.blue - from.blue)};
}

static void append_tint(GString *dot, const char *attribute, struct tint tint) {
    g_string_append_printf(dot, " %s=\"#%02x%02x%02x\"", attribute, (int)tint.red, (int)tint.green,
                           (int)tint.blue);
}

// From 0 to 1. The root keeps small values from all looking alike.
static double strength(double value, double whole) {
    return whole > 0 ? sqrt(MIN(fabs(value) / whole, 1)) : 0;
}

static struct tint tint_of(const struct drawing *drawing, struct amount amount, double least) {
    const struct weights *weights = drawing->weights;
    double part = MAX(strength(amount.value, weights->width[ROOT_NODE]), least);
    if (!weights->measure->is_change)
        return blend(GREY, HOT, MIN(1.2 * part, 1));
    if (amount_is_zero(amount) || amount_is_noise(amount))
        return GREY;
    return blend(GREY, amount.value > 0 ? GROWN : SHRUNK, 0.6 + 0.4 * part);
}

// Breaks a long name after "::" or a space, so that boxes stay narrow.
static void append_wrapped(GString *dot, const char *name) {
    g_autofree char *text = text_name(name, NAME_LIMIT);
    size_t column = 0;
    for (const char *at = text; *at;) {
        size_t length = strcspn(at, ": ");
        length += strspn(at + length, ": ");
        if (column > 0 && column + length > NAME_LINE &&
            (at[-1] == ' ' || (column > 1 && at[-2] == ':'))) {
            g_string_append(dot, "\\n");
            column = 0;
        }
        g_autofree char *piece = g_strndup(at, length);
        graphviz_append_text(dot, piece);
        column += length;
        at += length;
    }
}

static void append_amount(const struct drawing *drawing, const char *before, struct amount amount) {
    const struct measure *measure = drawing->weights->measure;
    struct short_text share = text_share(measure, amount);
    g_string_append_printf(drawing->dot, "\\n%s%s%s", before,
                           measure->is_change && amount_is_noise(amount) ? "~ " : "",
                           text_amount(measure, amount).text);
    if (*share.text)
        g_string_append_printf(drawing->dot, " (%s)", share.text);
}

static void append_node(const struct drawing *drawing, const struct row *row) {
    GString *dot = drawing->dot;
    const char *name = drawing->weights->tree->sites[row->site].name;
    bool has_flat = !amount_is_zero(row->flat);
    g_string_append_printf(dot, "  n%u [label=\"", row->site);
    append_wrapped(dot, name);
    if (has_flat)
        append_amount(drawing, "", row->flat);
    if (!has_flat || fabs(row->cum.value - row->flat.value) >= 0.5)
        append_amount(drawing, has_flat ? "of " : "", row->cum);

    double size = strength(row->flat.value, drawing->largest_flat);
    struct tint tint = tint_of(
        drawing, drawing->weights->measure->is_change && has_flat ? row->flat : row->cum, size);
    g_string_append_printf(dot, "\" fontsize=%.0f penwidth=%.1f",
                           SMALLEST_FONT + size * (LARGEST_FONT - SMALLEST_FONT), 1 + 1.5 * size);
    append_tint(dot, "color", tint);
    append_tint(dot, "fillcolor", blend(WHITE, tint, 0.06 + 0.3 * size));
    g_string_append(dot, " tooltip=\"");
    graphviz_append_tooltip(dot, name);
    g_string_append(dot, "\"];\n");
}

static void append_edge(const struct drawing *drawing, const struct edge *edge) {
    const struct weights *weights = drawing->weights;
    double share = edge->width / weights->width[ROOT_NODE];
    struct short_text value = text_amount(weights->measure, edge->amount);
    g_string_append_printf(
        drawing->dot, "  n%u -> n%u [label=\"%s%s\" tooltip=\"%s\" penwidth=%.1f weight=%.0f%s",
        edge->caller, edge->callee, share > 0.3 ? "   " : " ", value.text, value.text,
        0.8 + 5 * share, 1 + 100 * share, edge->indirect ? " style=dashed" : "");
    append_tint(drawing->dot, "color", tint_of(drawing, edge->amount, 0));
    g_string_append(drawing->dot, "];\n");
}

static void append_caption(const struct drawing *drawing, const struct callgraph *graph,
                           const char *title) {
    const struct measure *measure = drawing->weights->measure;
    GString *dot = drawing->dot;
    g_autofree char *name = text_name(title, 2 * NAME_LIMIT), *headline = text_headline(measure);
    g_string_append(dot, "  label=\"");
    graphviz_append_text(dot, name);
    g_string_append(dot, "\\l");
    graphviz_append_text(dot, headline);
    g_string_append(dot, "\\lLarger boxes have more of their own; \\\"of\\\" adds what they call.");
    if (measure->is_change)
        g_string_append(dot, "\\lRed grew and green shrank. 100% is the old total.");
    if (measure->is_change && measure->total.variance > 0)
        g_string_append(dot, "\\lGrey and ~ mark a change within the sampling error.");
    if (graph->sites_left_out)
        g_string_append_printf(dot, "\\lShowing %u of %u; dashed calls pass through the others.",
                               graph->rows->len, graph->rows->len + graph->sites_left_out);
    g_string_append(dot, "\\l \\l\";\n");
}

GString *graph_dot(const struct weights *weights, const struct callgraph_limits *limits,
                   const char *title) {
    g_autoptr(Callgraph) graph = callgraph_new(weights, limits);
    const struct row *rows = (void *)graph->rows->data;
    struct drawing drawing = {
        g_string_new("digraph profile {\n"
                     "  graph [fontname=\"Helvetica\" fontsize=15 labelloc=t labeljust=l pad=0.2"
                     " nodesep=0.25 ranksep=0.25 tooltip=\" \"];\n"
                     "  node [fontname=\"Helvetica\" shape=box style=\"filled,rounded\"];\n"
                     "  edge [fontname=\"Helvetica\" fontsize=10 fontcolor=\"#444444\""
                     " arrowsize=0.7];\n"),
        weights, graph->rows->len ? fabs(rows[0].flat.value) : 0};
    append_caption(&drawing, graph, title);
    // Graphviz breaks cycles by searching from the first node, which should be near the root.
    g_array_sort(graph->rows, table_compare_widths);
    for (guint i = 0; i < graph->rows->len; i++)
        append_node(&drawing, &rows[i]);
    for (guint i = 0; i < graph->edges->len; i++)
        append_edge(&drawing, &g_array_index(graph->edges, struct edge, i));
    return g_string_append(drawing.dot, "}\n");
}
