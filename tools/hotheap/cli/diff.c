#include <stdio.h>

#include "cli/input.h"
#include "cli/show_options.h"
#include "view/json.h"
#include "view/show.h"
#include "view/text.h"

enum { USUAL_ROWS = 15 };

static char *fail_above;

// The limit in the measure's unit.
static bool parse_limit(const struct measure *measure, double *limit, GError **error) {
    static const struct {
        const char *unit, *suffix; // the unit NULL stands for any other
        double factor;
    } suffixes[] = {
        {UNIT_BYTES, "b?", 1},
        {UNIT_BYTES, "k(i?b)?", 0x1p10},
        {UNIT_BYTES, "m(i?b)?", 0x1p20},
        {UNIT_BYTES, "g(i?b)?", 0x1p30},
        {UNIT_BYTES, "t(i?b)?", 0x1p40},
        {UNIT_NANOSECONDS, "(ns)?", 1},
        {UNIT_NANOSECONDS, "us", 1e3},
        {UNIT_NANOSECONDS, "ms", 1e6},
        {UNIT_NANOSECONDS, "s", 1e9},
        {UNIT_NANOSECONDS, "m(in)?", 60e9},
        {UNIT_NANOSECONDS, "h", 3600e9},
        {NULL, "", 1},
        {NULL, "k", 1e3},
        {NULL, "m", 1e6},
        {NULL, "g", 1e9},
    };
    bool counted =
        !g_str_equal(measure->unit, UNIT_BYTES) && !g_str_equal(measure->unit, UNIT_NANOSECONDS);
    char *end;
    double number = g_ascii_strtod(fail_above, &end);
    if (end > fail_above && isfinite(number) && number >= 0) {
        end += strspn(end, " ");
        if (g_str_equal(end, "%")) {
            *limit = number / 100 * fabs(measure->total.base);
            return true;
        }
        for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
            g_autofree char *whole = g_strdup_printf("^%s$", suffixes[i].suffix);
            *limit = number * suffixes[i].factor;
            if (g_strcmp0(suffixes[i].unit, counted ? NULL : measure->unit) == 0 &&
                g_regex_match_simple(whole, end, G_REGEX_CASELESS | G_REGEX_RAW, 0))
                return true;
        }
    }
    command_usage_error(error, "'%s' is no limit for %s; give one such as %s or 5%%", fail_above,
                        text_measure_name(measure),
                        counted                                  ? "1000"
                        : g_str_equal(measure->unit, UNIT_BYTES) ? "10M"
                                                                 : "200ms");
    return false;
}

// Normalized totals are equal, so there the gate is on the row that grew most.
static int apply_gate(const struct weights *weights, double limit) {
    const struct measure *measure = weights->measure;
    const char *what = text_measure_name(measure);
    double growth = measure->total.value;
    if (input_settings.normalize) {
        g_autofree struct row *rows = table_by_site(weights);
        for (uint32_t site = 1; site < weights->tree->site_count; site++) {
            if (rows[site].flat.value > growth) {
                growth = rows[site].flat.value;
                what = weights->tree->sites[site].name;
            }
        }
    }
    if (round(growth) <= limit)
        return EXIT_SUCCESS;
    fflush(stdout);
    command_warn("%s grew by %s, which is above the limit of %s", what,
                 text_value(growth, measure->unit).text, fail_above);
    return EXIT_LIMIT_PASSED;
}

// Leaves NEW in input->paths, and makes OLD the base.
static bool choose_sides(struct input *input, GError **error) {
    if (input_settings.base)
        return true;
    if (input->paths->len == 1) {
        g_autoptr(GPtrArray) series = input_series_paths(input);
        if (series->len > 1) {
            input_settings.base = g_ptr_array_steal_index(series, 0);
            return true;
        }
    } else if (input->paths->len == 2) {
        input_settings.base = g_ptr_array_steal_index(input->paths, 0);
        return true;
    }
    command_usage_error(error, "name two profiles, or the prefix of two or more dumps");
    return false;
}

static int run_diff(char **arguments, GError **error) {
    g_autoptr(Input) input = input_new(arguments, error);
    double limit = 0;
    if (!input || !choose_sides(input, error) || !input_load(input, error) ||
        (fail_above && !parse_limit(input->measure, &limit, error)))
        return EXIT_FAILURE;
    const struct weights *weights = input_weights(input);
    if (show_settings.json)
        json_print_table(weights, show_settings.order, NULL, NULL);
    else
        show_diff(weights, show_settings.order, show_limit(USUAL_ROWS));
    return fail_above ? apply_gate(weights, limit) : EXIT_SUCCESS;
}

static const OptionGroup gate_options = {
    "Options", (const GOptionEntry[]){
                   {"fail-above", 0, 0, G_OPTION_ARG_FILENAME, &fail_above,
                    "Exit with 3 if the total grew by more: 10M, 200ms, 5%", "LIMIT"},
                   G_OPTION_ENTRY_NULL,
               }};

const Command diff_command = {
    .name = "diff",
    .arguments = "[BINARY] OLD NEW",
    .summary = "Show what grew and what shrank between two profiles",
    .description = "Functions are matched by name, so the profiles may come from different runs\n"
                   "or builds. A dump prefix alone compares its first dump with its last.\n",
    .examples = "hotheap diff /tmp/app.0001.heap /tmp/app.0009.heap\n"
                "hotheap diff /tmp/app\n"
                "hotheap diff --normalize before.prof after.prof\n"
                "hotheap diff --fail-above 5% main.0001.heap branch.0001.heap\n",
    .options = OPTION_GROUPS(&value_options, &grouping_options, &order_options, &limit_options,
                             &json_options, &gate_options, &base_options, &filter_options,
                             &symbol_options),
    .run = run_diff,
};
