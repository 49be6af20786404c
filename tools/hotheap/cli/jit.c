#include <stdio.h>

#include "cli/input.h"
#include "cli/show_options.h"
#include "view/show_jit.h"

enum { USUAL_ROWS = 20 };

static gboolean inclusive;

static const OptionGroup jit_options = {
    "Charging", (const GOptionEntry[]){
                    {"inclusive", 0, 0, G_OPTION_ARG_NONE, &inclusive,
                     "Charge a translation with the helpers that it calls", NULL},
                    G_OPTION_ENTRY_NULL,
                }};

// The columns that stand for events. `samples` counts those of all events together.
static GPtrArray *event_columns(const struct profile *profile) {
    GPtrArray *events = g_ptr_array_new();
    for (uint32_t i = 0; i < profile->column_count; i++) {
        struct column *column = profile->columns[i];
        if (!column->auxiliary &&
            (column == profile->default_column || !g_str_equal(column->name, COLUMN_SAMPLES)))
            g_ptr_array_add(events, column);
    }
    return events;
}

static int run_jit(char **arguments, GError **error) {
    g_autoptr(Input) input = input_open(arguments, error);
    if (!input)
        return EXIT_FAILURE;
    const struct profile *profile = input->profile;
    g_autoptr(GPtrArray) events = event_columns(profile);
    const struct column *count = profile_find_column(profile, COLUMN_SAMPLES);
    g_autoptr(JitSplit) samples = count && events->len == 1 && events->pdata[0] != count
                                      ? jit_split_new(profile, count, inclusive)
                                      : NULL;
    if (input_settings.value) {
        g_ptr_array_set_size(events, 0);
        g_ptr_array_add(events, profile_find_column(profile, input->measure->name));
    }

    json_auto_t *reports = json_array();
    for (guint i = 0; i < events->len; i++) {
        g_autoptr(JitSplit) split = jit_split_new(profile, events->pdata[i], inclusive);
        if (show_settings.json) {
            json_array_append_new(reports, show_jit_json(events->pdata[i], split));
        } else {
            fputs(i ? "\n" : "", stdout);
            show_jit(events->pdata[i], split, samples, show_limit(USUAL_ROWS));
        }
    }
    if (show_settings.json) {
        json_auto_t *report = json_pack("{sO}", "events", reports);
        json_dumpf(report, stdout, 0);
        putchar('\n');
    }
    if (profile->catalog->translation_count <= NO_TRANSLATION + 1)
        command_warn("the profile names no generated code; have the runtime write perf-PID.map, as "
                     "node --perf-basic-prof does, or give --jit-map");
    return EXIT_SUCCESS;
}

const Command jit_command = {
    .name = "jit",
    .arguments = "[BINARY] PROFILE...",
    .summary = "Split a profile by the code that a JIT compiler generated",
    .description =
        "For each event: the share in translated code, that share by kind and by region,\n"
        "and the top translations. A line of --jit-map is\n"
        "START END NAME KIND REGION [COUNT], with hexadecimal addresses.\n",
    .examples = "hotheap jit node.pb.gz\n"
                "hotheap jit --inclusive --jit-map translations.txt perf.txt\n",
    .options = OPTION_GROUPS(&jit_options, &value_options, &limit_options, &json_options,
                             &filter_options, &symbol_options),
    .run = run_jit,
};
