#include <stdio.h>

#include "view/cells.h"
#include "view/show.h"

enum { CHURN_WIDTH = 11, ORIGIN_NAME_LIMIT = 24 };
// A further stack is shown under a change if it is at least this part of the first.
static const double NOTABLE_STACK = 0.1;

static struct short_text optional_value(double value, const char *unit) {
    return isnan(value) ? (struct short_text){"."} : text_value(value, unit);
}

static struct short_text optional_share(double share) {
    struct short_text result = {"."};
    if (!isnan(share))
        g_snprintf(result.text, sizeof result.text, "%.0f%%", 100 * share);
    return result;
}

static void print_churn_cells(struct churn churn) {
    cells_text(optional_value(churn_mean_size(churn), UNIT_BYTES).text, CHURN_WIDTH, STYLE_PLAIN);
    cells_text(optional_value(churn_mean_lifetime(churn), UNIT_NANOSECONDS).text, CHURN_WIDTH,
               STYLE_PLAIN);
    cells_text(optional_share(churn_short_lived_share(churn)).text, SHARE_WIDTH, STYLE_PLAIN);
}

// `libc.so.6`, or `cc1plus +2` if there are two more.
static char *origin_text(struct origin origin, bool is_path) {
    if (origin.count == 0)
        return g_strdup("");
    g_autofree char *base = is_path ? g_path_get_basename(origin.name) : NULL;
    g_autofree char *name = text_name(base ?: origin.name, ORIGIN_NAME_LIMIT);
    return origin.count > 1 ? g_strdup_printf("%s +%u", name, origin.count - 1)
                            : g_steal_pointer(&name);
}

// A column that is as wide as its widest cell. Cell 0 is the heading.
struct text_column {
    GPtrArray *cells;
    int width;
};

static struct text_column origin_column(const struct origins *origins, const GArray *rows,
                                        guint shown, bool of_modules) {
    struct text_column column = {.cells = g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(column.cells, g_strdup(of_modules ? "module" : "command"));
    for (guint i = 0; i < shown; i++) {
        const struct origins *both = &origins[g_array_index(rows, struct row, i).site];
        g_ptr_array_add(column.cells,
                        origin_text(of_modules ? both->module : both->command, of_modules));
    }
    for (guint i = 0; i <= shown; i++)
        column.width = MAX(column.width, (int)g_utf8_strlen(column.cells->pdata[i], -1));
    return column;
}

static void print_text_cells(const struct text_column *columns, guint count, guint cell) {
    for (guint i = 0; i < count; i++) {
        const char *text = columns[i].cells->pdata[cell];
        printf("  %s%s%s%*s", text_style(cell ? STYLE_FAINT : STYLE_BOLD), text,
               text_style(STYLE_PLAIN), columns[i].width - (int)g_utf8_strlen(text, -1), "");
    }
}

static void print_name_heading(const struct tree *tree) {
    cells_text(grouping_names[tree->grouping], 2 + strlen(grouping_names[tree->grouping]),
               STYLE_BOLD);
    putchar('\n');
}

static void print_ending(const struct weights *weights, const GArray *rows, guint shown) {
    struct amount rest = {0};
    for (guint i = shown; i < rows->len; i++)
        amount_add(&rest, g_array_index(rows, struct row, i).flat);
    cells_more_rows(weights->measure, rows->len - shown, rest);
    cells_wrapper_hint(weights->measure, weights->tree, g_array_index(rows, struct row, 0).site);
}

// The rows that have something to show in the column that they are sorted by, or in either.
static GArray *visible_rows(const struct weights *weights, enum row_order order, bool either) {
    GArray *rows = table_rows(weights, order);
    guint kept = 0;
    for (guint i = 0; i < rows->len; i++) {
        struct row row = g_array_index(rows, struct row, i);
        bool flat = !amount_is_zero(row.flat), cum = !amount_is_zero(row.cum);
        if (either ? flat || cum : order == ORDER_BY_FLAT ? flat : cum)
            g_array_index(rows, struct row, kept++) = row;
    }
    return g_array_set_size(rows, kept);
}

void show_top(const struct weights *weights, enum row_order order, const struct churn *churn,
              const struct origins *origins, uint32_t limit) {
    const struct measure *measure = weights->measure;
    bool nested = weights->tree->grouping < BY_THREAD;
    g_autoptr(GArray) rows = visible_rows(weights, order, true);
    g_autofree struct frame *lines = table_busiest_lines(weights);
    cells_headline(measure);
    if (rows->len == 0)
        return;
    guint shown = cells_limited(rows->len, limit), origin_count = origins ? 2 : 0;
    struct text_column origin_columns[2];
    for (guint i = 0; i < origin_count; i++)
        origin_columns[i] = origin_column(origins, rows, shown, i == 1);

    cells_text("self", VALUE_WIDTH, STYLE_BOLD);
    cells_text("%", SHARE_WIDTH, STYLE_BOLD);
    if (order == ORDER_BY_FLAT || !nested)
        cells_error_heading(measure);
    if (nested) {
        cells_text("children", VALUE_WIDTH, STYLE_BOLD);
        cells_text("%", SHARE_WIDTH, STYLE_BOLD);
        if (order == ORDER_BY_CUM)
            cells_error_heading(measure);
    }
    if (churn) {
        cells_text("mean size", CHURN_WIDTH, STYLE_BOLD);
        cells_text("lifetime", CHURN_WIDTH, STYLE_BOLD);
        cells_text("<1 ms", SHARE_WIDTH, STYLE_BOLD);
    }
    print_text_cells(origin_columns, origin_count, 0);
    print_name_heading(weights->tree);

    for (guint i = 0; i < shown; i++) {
        const struct row *row = &g_array_index(rows, struct row, i);
        cells_amount(measure, row->flat);
        if (order == ORDER_BY_FLAT || !nested)
            cells_error(measure, row->flat);
        if (nested) {
            cells_amount(measure, row->cum);
            if (order == ORDER_BY_CUM)
                cells_error(measure, row->cum);
        }
        if (churn)
            print_churn_cells(churn[row->site]);
        print_text_cells(origin_columns, origin_count, i + 1);
        cells_site(weights->tree, row->site, lines[row->site]);
    }
    for (guint i = 0; i < origin_count; i++)
        g_ptr_array_unref(origin_columns[i].cells);
    print_ending(weights, rows, shown);
}

static void print_stacks_behind(const struct weights *weights, const struct stack_choice *choice) {
    const struct measure *measure = weights->measure;
    double first = fabs(weights->self[choice->nodes[0]].value);
    uint32_t shown = 0;
    for (; shown < MIN(choice->count, CHOSEN_STACKS); shown++) {
        uint32_t node = choice->nodes[shown];
        if (fabs(weights->self[node].value) < NOTABLE_STACK * first)
            break;
        cells_stack(weights->tree, node, shown ? choice->nodes[shown - 1] : ROOT_NODE,
                    choice->count > 1 ? text_amount(measure, weights->self[node]).text : "");
    }
    struct amount rest = choice->total;
    for (uint32_t i = 0; i < shown; i++)
        rest.value -= weights->self[choice->nodes[i]].value;
    cells_more_stacks(measure, choice->count - shown, rest);
}

void show_diff(const struct weights *weights, enum row_order order, uint32_t limit) {
    const struct measure *measure = weights->measure;
    g_autoptr(GArray) rows = visible_rows(weights, order, false);
    g_autofree struct frame *lines = table_busiest_lines(weights);
    g_autofree struct stack_choice *stacks = table_largest_stacks(weights);
    cells_headline(measure);
    if (rows->len == 0) {
        printf("No %s changed.\n", grouping_names[weights->tree->grouping]);
        return;
    }

    cells_text("change", VALUE_WIDTH, STYLE_BOLD);
    cells_text("%", SHARE_WIDTH, STYLE_BOLD);
    cells_error_heading(measure);
    cells_text("old", VALUE_WIDTH, STYLE_BOLD);
    cells_text("new", VALUE_WIDTH, STYLE_BOLD);
    print_name_heading(weights->tree);

    guint shown = cells_limited(rows->len, limit);
    for (guint i = 0; i < shown; i++) {
        const struct row *row = &g_array_index(rows, struct row, i);
        struct amount amount = order == ORDER_BY_FLAT ? row->flat : row->cum;
        cells_amount(measure, amount);
        cells_error(measure, amount);
        cells_text(text_value(amount.base, measure->unit).text, VALUE_WIDTH, STYLE_PLAIN);
        cells_text(text_value(amount.base + amount.value, measure->unit).text, VALUE_WIDTH,
                   STYLE_PLAIN);
        cells_site(weights->tree, row->site, lines[row->site]);
        if (order == ORDER_BY_FLAT)
            print_stacks_behind(weights, &stacks[row->site]);
    }
    print_ending(weights, rows, shown);
}

static void print_churn_line(struct churn churn) {
    if (isnan(churn_mean_size(churn)))
        return;
    printf("  %s %s of %s on average", text_value(churn.objects, UNIT_COUNT).text,
           llround(churn.objects) == 1 ? "allocation" : "allocations",
           text_value(churn_mean_size(churn), UNIT_BYTES).text);
    if (!isnan(churn_mean_lifetime(churn)))
        printf("; mean lifetime %s; %s freed within 1 ms",
               text_value(churn_mean_lifetime(churn), UNIT_NANOSECONDS).text,
               optional_share(churn_short_lived_share(churn)).text);
}

void show_traces(const struct weights *weights, const struct churn *churn, uint32_t limit) {
    const struct measure *measure = weights->measure;
    const struct tree *tree = weights->tree;
    g_autoptr(GArray) stacks = table_stacks(weights);
    cells_headline(measure);
    guint shown = cells_limited(stacks->len, limit);
    for (guint i = 0; i < shown; i++) {
        uint32_t leaf = g_array_index(stacks, uint32_t, i);
        if (i > 0)
            putchar('\n');
        cells_amount(measure, weights->self[leaf]);
        cells_error(measure, weights->self[leaf]);
        print_churn_line(churn[leaf]);
        putchar('\n');
        for (uint32_t node = leaf; node != ROOT_NODE; node = tree->nodes[node].parent) {
            printf("    %s", node == leaf ? text_style(STYLE_BOLD) : "");
            text_print_name(tree->sites[tree->nodes[node].site].name);
            puts(node == leaf ? text_style(STYLE_PLAIN) : "");
        }
    }
    struct amount rest = {0};
    for (guint i = shown; i < stacks->len; i++)
        amount_add(&rest, weights->self[g_array_index(stacks, uint32_t, i)]);
    cells_more_rows(measure, stacks->len - shown, rest);
}
