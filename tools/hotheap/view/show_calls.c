#include <stdio.h>

#include "analyze/callgraph.h"
#include "view/cells.h"
#include "view/show.h"

// Branches nested deeper than this are drawn at this level, so that output stays linear.
enum { DEEPEST_INDENT = 100 };

// By entry, whether a sibling follows it. Free it with g_free.
static bool *find_followed(const GArray *entries) {
    bool *followed = g_new0(bool, entries->len);
    g_autofree guint *latest = g_new0(guint, entries->len); // by depth
    for (guint i = 0; i < entries->len; i++) {
        const struct outline_entry *entry = &g_array_index(entries, struct outline_entry, i);
        if (i > 0 && entry->depth <= entry[-1].depth)
            followed[latest[entry->depth]] = true;
        latest[entry->depth] = i;
    }
    return followed;
}

// An only child goes straight under its parent, or a deep stack would run off the screen.
void show_tree(const struct weights *weights, const struct outline_options *options) {
    const struct measure *measure = weights->measure;
    g_autoptr(GArray) entries = outline_entries(weights, options);
    g_autofree bool *followed = find_followed(entries);
    g_autofree size_t *prefix_at = g_new0(size_t, entries->len + 1); // by depth
    g_autoptr(GString) prefix = g_string_new(NULL);
    cells_headline(measure);
    if (entries->len == 0)
        return;
    cells_text(options->bottom_up ? "self" : "children", VALUE_WIDTH, STYLE_BOLD);
    cells_text("%", SHARE_WIDTH, STYLE_BOLD);
    cells_error_heading(measure);
    if (!options->bottom_up)
        cells_text("self", VALUE_WIDTH, STYLE_BOLD);
    printf("  %s%s, then its %s%s\n", text_style(STYLE_BOLD),
           grouping_names[weights->tree->grouping], options->bottom_up ? "callers" : "callees",
           text_style(STYLE_PLAIN));

    for (guint i = 0; i < entries->len; i++) {
        const struct outline_entry *entry = &g_array_index(entries, struct outline_entry, i);
        if (i > 0 && entry->depth == 0)
            putchar('\n');
        cells_amount(measure, entry->total);
        cells_error(measure, entry->total);
        if (!options->bottom_up)
            cells_text(amount_is_zero(entry->self) ? "" : text_amount(measure, entry->self).text,
                       VALUE_WIDTH, text_amount_style(measure, entry->self));
        g_string_truncate(prefix, prefix_at[entry->depth]);
        bool only = entry->depth == 0 || (entry[-1].depth < entry->depth && !followed[i]);
        printf("  %s%s%s%s", text_style(STYLE_FAINT), prefix->str,
               only          ? ""
               : followed[i] ? "├ "
                             : "└ ",
               text_style(STYLE_PLAIN));
        text_print_name(weights->tree->sites[entry->site].name);
        putchar('\n');
        if (!only && prefix->len < DEEPEST_INDENT * strlen("│ "))
            g_string_append(prefix, followed[i] ? "│ " : "  ");
        prefix_at[entry->depth + 1] = prefix->len;
    }
    if (options->min_fraction > 0)
        cells_remark("\nBranches under %g%% are left out; see --min-percent.",
                     100 * options->min_fraction);
}

static void print_peek_line(const struct weights *weights, struct amount amount, const char *role,
                            uint32_t site, enum text_style style) {
    cells_amount(weights->measure, amount);
    cells_error(weights->measure, amount);
    printf("  %s%s", role, text_style(style));
    if (site)
        text_print_name(weights->tree->sites[site].name);
    puts(text_style(STYLE_PLAIN));
}

static void add_to_list(GPtrArray **list, const struct edge *edge) {
    if (!*list)
        *list = g_ptr_array_new();
    g_ptr_array_add(*list, (gpointer)edge);
}

// Prints the edges and frees the list.
static void print_calls(const struct weights *weights, GPtrArray *list, bool callers) {
    for (guint i = 0; list && i < list->len; i++) {
        const struct edge *edge = list->pdata[i];
        print_peek_line(weights, edge->amount, callers ? "    from " : "    calls ",
                        callers ? edge->caller : edge->callee, STYLE_PLAIN);
    }
    g_clear_pointer(&list, g_ptr_array_unref);
}

bool show_peek(const struct weights *weights, const GRegex *pattern) {
    const struct tree *tree = weights->tree;
    g_autoptr(Callgraph) graph = callgraph_new(weights, NULL);
    g_autofree struct {
        bool wanted;
        GPtrArray *callers, *callees;
    } *sites = g_malloc0_n(tree->site_count, sizeof *sites);
    bool any = false;
    g_array_sort(graph->rows, table_compare_widths);
    for (guint i = 0; i < graph->rows->len; i++) {
        uint32_t site = g_array_index(graph->rows, struct row, i).site;
        any |= sites[site].wanted = g_regex_match(pattern, tree->sites[site].name, 0, NULL);
    }
    if (!any)
        return false;
    for (guint i = 0; i < graph->edges->len; i++) {
        const struct edge *edge = &g_array_index(graph->edges, struct edge, i);
        if (sites[edge->callee].wanted)
            add_to_list(&sites[edge->callee].callers, edge);
        if (sites[edge->caller].wanted)
            add_to_list(&sites[edge->caller].callees, edge);
    }

    cells_headline(weights->measure);
    const char *gap = "";
    for (guint i = 0; i < graph->rows->len; i++) {
        const struct row *row = &g_array_index(graph->rows, struct row, i);
        if (!sites[row->site].wanted)
            continue;
        fputs(gap, stdout);
        gap = "\n";
        print_calls(weights, sites[row->site].callers, true);
        print_peek_line(weights, row->cum, "", row->site, STYLE_BOLD);
        if (!amount_is_zero(row->flat))
            print_peek_line(weights, row->flat, "    in itself", 0, STYLE_PLAIN);
        print_calls(weights, sites[row->site].callees, false);
    }
    return true;
}
