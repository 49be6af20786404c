#include "view/json.h"

#include "view/json_values.h"

enum { SECONDS_PER_HOUR = 3600, SIGNIFICANT_DIGITS = 15 };

// Null for a figure that the profile cannot give.
static json_t *fraction(double value) {
    if (!isfinite(value))
        return json_null();
    return value == round(value) ? json_whole(value) : json_real(round(value * 1000) / 1000);
}

// Leaf first.
static json_t *stack(const struct tree *tree, uint32_t node, double value) {
    json_t *frames = json_array();
    for (; node != ROOT_NODE; node = tree->nodes[node].parent)
        json_array_append_new(frames, json_text(tree->sites[tree->nodes[node].site].name));
    return json_pack("{so so}", "flat", json_whole(value), "frames", frames);
}

static json_t *row_object(const struct tree *tree, const struct row *row, struct frame line) {
    json_t *object =
        json_pack("{so so so so so}", "name", json_text(tree->sites[row->site].name), "flat",
                  json_whole(row->flat.value), "cum", json_whole(row->cum.value), "error",
                  fraction(amount_error(row->flat)), "cum_error", fraction(amount_error(row->cum)));
    if (line.line) {
        json_object_set_new(object, "file", json_text(line.file));
        json_object_set_new(object, "line", json_integer(line.line));
    }
    return object;
}

static void add_ends(json_t *object, struct amount change) {
    json_object_set_new(object, "old", json_whole(change.base));
    json_object_set_new(object, "new", json_whole(change.base + change.value));
}

static json_t *report_object(const char *name, const char *unit, struct amount total) {
    return json_pack("{so so so so}", "unit", json_text(unit), "value", json_text(name), "total",
                     json_whole(total.value), "error", fraction(amount_error(total)));
}

// Takes over both arguments.
static void print_report(json_t *report, json_t *rows) {
    json_object_set_new(report, "rows", rows);
    json_dumpf(report, stdout, JSON_REAL_PRECISION(SIGNIFICANT_DIGITS));
    putchar('\n');
    json_decref(report);
}

static void add_change(json_t *object, const struct weights *weights, const struct row *row,
                       const struct stack_choice *choice) {
    json_t *stacks = json_array();
    for (uint32_t i = 0; i < MIN(choice->count, CHOSEN_STACKS); i++)
        json_array_append_new(
            stacks, stack(weights->tree, choice->nodes[i], weights->self[choice->nodes[i]].value));
    add_ends(object, row->flat);
    json_object_set_new(object, "within_error", json_boolean(amount_is_noise(row->flat)));
    json_object_set_new(object, "stacks", stacks);
}

static void add_churn(json_t *object, struct churn churn) {
    json_object_set_new(object, "mean_size", fraction(churn_mean_size(churn)));
    json_object_set_new(object, "mean_lifetime_ns", fraction(churn_mean_lifetime(churn)));
    json_object_set_new(object, "short_lived", fraction(churn_short_lived_share(churn)));
}

static void add_origin(json_t *object, const char *key, const char *count_key,
                       struct origin origin) {
    if (origin.count == 0)
        return;
    json_object_set_new(object, key, json_text(origin.name));
    json_object_set_new(object, count_key, json_integer(origin.count));
}

void json_print_table(const struct weights *weights, enum row_order order,
                      const struct churn *churn, const struct origins *origins) {
    const struct measure *measure = weights->measure;
    g_autoptr(GArray) rows = table_rows(weights, order);
    g_autofree struct frame *lines = table_busiest_lines(weights);
    g_autofree struct stack_choice *stacks =
        measure->is_change ? table_largest_stacks(weights) : NULL;
    json_t *objects = json_array();
    for (guint i = 0; i < rows->len; i++) {
        const struct row *row = &g_array_index(rows, struct row, i);
        json_t *object = row_object(weights->tree, row, lines[row->site]);
        if (stacks)
            add_change(object, weights, row, &stacks[row->site]);
        if (churn && churn[row->site].objects > 0)
            add_churn(object, churn[row->site]);
        if (origins) {
            add_origin(object, "command", "commands", origins[row->site].command);
            add_origin(object, "module", "modules", origins[row->site].module);
        }
        json_array_append_new(objects, object);
    }
    json_t *report = report_object(measure->name, measure->unit, measure->total);
    if (measure->is_change) {
        add_ends(report, measure->total);
        json_object_set_new(report, "scale", json_real(measure->scale));
    }
    print_report(report, objects);
}

static void add_leak(json_t *object, const struct leaks *leaks, const struct tree *tree,
                     const struct leak *leak) {
    json_t *trend = json_array(), *stacks = json_array();
    for (uint32_t i = 0; i < leaks->point_count; i++)
        json_array_append_new(trend, json_whole(leak->trend.points[i]));
    for (guint i = 0; i < MIN(leak->stacks->len, CHOSEN_STACKS); i++) {
        const struct leaking_stack *part = &g_array_index(leak->stacks, struct leaking_stack, i);
        json_array_append_new(stacks, stack(tree, part->node, part->trend.growth.value));
    }
    add_ends(object, leak->trend.growth);
    json_object_set_new(
        object, "per_hour",
        leaks->seconds ? json_whole(leak->trend.growth.value / leaks->seconds * SECONDS_PER_HOUR)
                       : json_null());
    json_object_set_new(object, "trend", trend);
    json_object_set_new(object, "stacks", stacks);
}

void json_print_leaks(const struct leaks *leaks, struct tree *tree) {
    g_autofree const struct leak **leak_at = g_new0(const struct leak *, tree->site_count);
    for (guint i = 0; i < leaks->found->len; i++) {
        const struct leak *leak = &g_array_index(leaks->found, struct leak, i);
        leak_at[leak->site] = leak;
    }
    g_autoptr(Weights) weights = weights_new(tree, leaks->measure);
    g_autoptr(GArray) rows = table_rows(weights, ORDER_BY_FLAT);
    json_t *objects = json_array();
    for (guint i = 0; i < rows->len; i++) {
        const struct row *row = &g_array_index(rows, struct row, i);
        const struct leak *leak = leak_at[row->site];
        json_t *object = row_object(tree, row, leak ? leak->line : (struct frame){0});
        if (leak)
            add_leak(object, leaks, tree, leak);
        json_array_append_new(objects, object);
    }
    json_t *report = report_object(leaks->name, leaks->unit, leaks->leaked);
    json_object_set_new(report, "dumps", json_integer(leaks->dump_count));
    json_object_set_new(report, "seconds", fraction(leaks->seconds));
    print_report(report, objects);
}
