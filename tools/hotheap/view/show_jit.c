#include "view/show_jit.h"

#include <inttypes.h>
#include <stdio.h>

#include "view/cells.h"
#include "view/json_values.h"

enum { EXECUTIONS_WIDTH = 15, KIND_LIMIT = 24, ADDRESS_WIDTH = 16 };
enum { HELPERS_SHOWN = 5, PARTS_SHOWN = 3 };

// Which of the optional columns the rows have, and how wide.
struct layout {
    bool executions;
    int kind_width, region_width;
};

static void print_value(const struct measure *measure, double value) {
    cells_amount(measure, (struct amount){.value = value});
}

static void print_headings(void) {
    putchar('\n');
    cells_text("value", VALUE_WIDTH, STYLE_BOLD);
    cells_text("%", SHARE_WIDTH, STYLE_BOLD);
}

static void print_last_heading(const char *heading) {
    cells_text(heading, (int)strlen(heading) + 2, STYLE_BOLD);
    putchar('\n');
}

static void print_name(const char *before, const char *name) {
    fputs(before, stdout);
    text_print_name(name);
    putchar('\n');
}

static void print_shares(const struct measure *measure, const char *heading, const GArray *shares) {
    if (!shares->len)
        return;
    print_headings();
    print_last_heading(heading);
    for (guint i = 0; i < shares->len; i++) {
        struct jit_share share = g_array_index(shares, struct jit_share, i);
        print_value(measure, share.value);
        print_name("  ", share.name);
    }
}

static int width_of_names(const GArray *shares, const char *heading) {
    size_t width = strlen(heading);
    for (guint i = 0; i < shares->len; i++)
        width = MAX(width, strlen(g_array_index(shares, struct jit_share, i).name));
    return shares->len ? (int)MIN(width, KIND_LIMIT) + 2 : 0;
}

static void print_word(const char *word, int width) {
    g_autofree char *shown = text_name(word ?: ".", KIND_LIMIT);
    if (width)
        cells_text(shown, width, STYLE_PLAIN);
}

static void print_helpers(const struct measure *measure, const struct jit_row *row, int indent,
                          bool all) {
    if (!row->helpers->len)
        return;
    g_autofree char *before = g_strdup_printf("%*s  → ", indent, "");
    if (row->self) {
        print_value(measure, row->self);
        cells_remark("%*s    itself", indent, "");
    }
    guint shown = cells_limited(row->helpers->len, all ? 0 : HELPERS_SHOWN);
    double rest = row->value - row->self;
    for (guint i = 0; i < shown; i++) {
        struct jit_share helper = g_array_index(row->helpers, struct jit_share, i);
        print_value(measure, helper.value);
        print_name(before, helper.name);
        rest -= helper.value;
        guint parts = helper.parts ? cells_limited(helper.parts->len, all ? 0 : PARTS_SHOWN) : 0;
        for (guint part = 0; part < parts; part++) {
            struct jit_share leaf = g_array_index(helper.parts, struct jit_share, part);
            print_value(measure, leaf.value);
            printf("%*s", indent, "");
            print_name("      in ", leaf.name);
        }
    }
    if (shown < row->helpers->len) {
        print_value(measure, rest);
        cells_remark("%s%u more", before, row->helpers->len - shown);
    }
}

static void print_row(const struct measure *measure, const struct jit_row *row,
                      struct layout layout) {
    const struct translation *translation = row->translation;
    print_value(measure, row->value);
    if (layout.executions)
        cells_text(translation->executions
                       ? text_value((double)translation->executions, UNIT_COUNT).text
                       : ".",
                   EXECUTIONS_WIDTH, STYLE_PLAIN);
    print_word(row->kind, layout.kind_width);
    print_word(translation->region, layout.region_width);
    struct short_text address = {"."};
    if (translation->start)
        g_snprintf(address.text, sizeof address.text, "%" PRIx64, translation->start);
    cells_text(address.text, ADDRESS_WIDTH, STYLE_FAINT);
    print_name("  ", translation->name ?: "");
}

static void print_rows(const struct measure *measure, const struct jit_split *split,
                       uint32_t limit) {
    struct layout layout = {.kind_width = width_of_names(split->kinds, "kind"),
                            .region_width = width_of_names(split->regions, "region")};
    const struct jit_row *rows = (const void *)split->rows->data;
    guint shown = cells_limited(split->rows->len, limit);
    for (guint i = 0; i < shown; i++)
        layout.executions |= rows[i].translation->executions != 0;

    print_headings();
    if (layout.executions)
        cells_text("executions", EXECUTIONS_WIDTH, STYLE_BOLD);
    cells_text("kind", layout.kind_width, STYLE_BOLD);
    if (layout.region_width)
        cells_text("region", layout.region_width, STYLE_BOLD);
    cells_text("address", ADDRESS_WIDTH, STYLE_BOLD);
    print_last_heading("translation");

    int indent = (layout.executions ? EXECUTIONS_WIDTH : 0) + layout.kind_width +
                 layout.region_width + ADDRESS_WIDTH + 2;
    double rest = split->translated;
    for (guint i = 0; i < shown; i++) {
        print_row(measure, &rows[i], layout);
        print_helpers(measure, &rows[i], indent, limit == 0);
        rest -= rows[i].value;
    }
    cells_more_rows(measure, split->rows->len - shown, (struct amount){.value = rest});
}

void show_jit(const struct column *column, const struct jit_split *split,
              const struct jit_split *samples, uint32_t limit) {
    struct measure measure = {
        .name = column->name, .unit = column->unit, .scale = 1, .total.value = split->total};
    fputs(text_style(STYLE_BOLD), stdout);
    text_print_name(column->name);
    printf(": %s in all, %s (%s) in translated code%s\n",
           text_value(split->total, column->unit).text,
           text_value(split->translated, column->unit).text,
           split->total ? text_share(&measure, (struct amount){.value = split->translated}).text
                        : "0.0%",
           text_style(STYLE_PLAIN));
    if (samples)
        printf("%s samples, %s in translated code\n", text_value(samples->total, UNIT_COUNT).text,
               text_value(samples->translated, UNIT_COUNT).text);
    if (split->unnamed)
        cells_remark("Another %s is in generated code that no map names.",
                     text_share(&measure, (struct amount){.value = split->unnamed}).text);
    print_shares(&measure, "kind", split->kinds);
    print_shares(&measure, "region", split->regions);
    if (split->rows->len)
        print_rows(&measure, split, limit);
}

static json_t *shares_json(const GArray *shares) {
    json_t *list = json_array();
    for (guint i = 0; i < shares->len; i++) {
        struct jit_share share = g_array_index(shares, struct jit_share, i);
        json_array_append_new(list, json_pack("{so so so*}", "name", json_text(share.name), "value",
                                              json_whole(share.value), "parts",
                                              share.parts ? shares_json(share.parts) : NULL));
    }
    return list;
}

static json_t *row_json(const struct jit_row *row) {
    const struct translation *translation = row->translation;
    g_autofree char *address = g_strdup_printf("0x%" PRIx64, translation->start);
    return json_pack("{so ss so so? so? so so so}", "name", json_text(translation->name ?: ""),
                     "address", address, "kind", json_text(row->kind), "region",
                     translation->region ? json_text(translation->region) : NULL, "executions",
                     translation->executions ? json_whole((double)translation->executions) : NULL,
                     "value", json_whole(row->value), "self", json_whole(row->self), "helpers",
                     shares_json(row->helpers));
}

json_t *show_jit_json(const struct column *column, const struct jit_split *split) {
    json_t *rows = json_array();
    for (guint i = 0; i < split->rows->len; i++)
        json_array_append_new(rows, row_json(&g_array_index(split->rows, struct jit_row, i)));
    return json_pack("{so so so so so so so so}", "event", json_text(column->name), "unit",
                     json_text(column->unit), "total", json_whole(split->total), "translated",
                     json_whole(split->translated), "unnamed", json_whole(split->unnamed), "kinds",
                     shares_json(split->kinds), "regions", shares_json(split->regions), "rows",
                     rows);
}
