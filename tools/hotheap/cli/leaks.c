#include "cli/input.h"
#include "cli/show_options.h"
#include "view/json.h"
#include "view/show.h"

enum { USUAL_ROWS = 15 };

struct series {
    struct leaks *leaks;
    struct profile_info previous;
};

// A trend through several processes, or backwards in time, would mean nothing.
static bool follows(const struct profile_info *dump, const struct profile_info *previous,
                    GError **error) {
    bool later = dump->time_ns >= previous->time_ns || dump->generation > previous->generation;
    if (!dump->pid || !previous->pid || (dump->pid == previous->pid && later))
        return true;
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
                "%s is %s %s; give one process's dumps, oldest first, or their prefix", dump->path,
                dump->pid == previous->pid ? "older than" : "from another process than",
                previous->path);
    return false;
}

static bool add_dump(const struct profile *dump, void *context, GError **error) {
    struct series *series = context;
    if (dump->info.kind == PROFILE_CPU || dump->info.kind == PROFILE_EVENTS) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
                    "%s is a CPU profile, and leaks are found in heap dumps", dump->info.path);
        return false;
    }
    if (!follows(&dump->info, &series->previous, error))
        return false;
    series->previous = dump->info;
    g_autoptr(Measure) measure = measure_new(dump, NULL, input_settings.value, false, error);
    if (measure)
        leaks_add(series->leaks, dump, measure);
    return measure != NULL;
}

static int run_leaks(char **arguments, GError **error) {
    g_autoptr(Input) input = input_new(arguments, error);
    if (!input)
        return EXIT_FAILURE;
    g_autoptr(GPtrArray) paths = input_series_paths(input);
    if (paths->len == 0)
        return command_usage_error(error, "name a dump prefix, or dumps from oldest to newest");
    g_autoptr(Leaks) leaks = leaks_new(input->tree, paths->len);
    if (!input_each(input, paths, add_dump, &(struct series){.leaks = leaks}, error))
        return EXIT_FAILURE;
    leaks_finish(leaks);
    if (show_settings.json)
        json_print_leaks(leaks, input->tree);
    else
        show_leaks(leaks, input->tree, show_limit(USUAL_ROWS));
    return EXIT_SUCCESS;
}

const Command leaks_command = {
    .name = "leaks",
    .arguments = "[BINARY] PREFIX | DUMP...",
    .summary = "Find what keeps growing over a series of heap dumps",
    .description = "A cache that levels off, a table that is built once, a sawtooth and sampling\n"
                   "noise are not listed. For a single dump, lists what had not been freed.\n",
    .examples = "hotheap leaks /tmp/app\n"
                "hotheap leaks --hide '^xmalloc$' /tmp/app.00[1-4]?.heap\n",
    .options = OPTION_GROUPS(&value_options, &grouping_options, &limit_options, &json_options,
                             &filter_options, &symbol_options),
    .run = run_leaks,
};
