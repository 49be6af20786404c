#include "cli/annotate.h"
#include "serve/control.h"
#include "view/tui/browser.h"

// Enough to show all of any function that people write.
enum { SOURCE_MARGIN = 100 };
// No key is read while a stopped process is waited for.
enum { PATIENCE_SECONDS = 5 };

static char *pid_option;
static double interval = 1;

static const OptionGroup live_options = {
    "A running process",
    (const GOptionEntry[]){
        {"pid", 'p', 0, G_OPTION_ARG_FILENAME, &pid_option,
         "Watch the heap of a process that has HOTHEAP_CONTROL=1", "PID"},
        {"interval", 0, 0, G_OPTION_ARG_DOUBLE, &interval, "Refresh this often (1)", "SECONDS"},
        G_OPTION_ENTRY_NULL,
    },
};

struct live {
    struct input *input;
    struct control *control;
};

static struct profile *fetch(void *context, GError **error) {
    struct live *live = context;
    g_autoptr(Profile) profile = control_heap(live->control, live->input->catalog, error);
    return profile && input_prepare(live->input, profile, error) ? g_steal_pointer(&profile) : NULL;
}

static bool open_live(struct live *live, char **arguments, GError **error) {
    struct input *input = live->input;
    if (input->paths->len > 0 || input_settings.base || !(interval >= 0.01 && interval <= 3600)) {
        command_usage_error(error, "--pid takes no profile and no --base, and an --interval from "
                                   "0.01 to 3600");
        return false;
    }
    control_set_patience(live->control, PATIENCE_SECONDS);
    struct symbol_options options = input_symbol_options(arguments[0]);
    control_symbol_options(live->control, &options);
    symbolizer_free(input->symbolizer);
    input->symbolizer = symbolizer_new(&options);
    return (input->profile = fetch(live, error));
}

static int run_tui(char **arguments, GError **error) {
    pid_t pid = 0;
    if (pid_option && !control_parse_pid(pid_option, &pid, error))
        return EXIT_USAGE;
    g_autoptr(Input) input = input_new(arguments, error);
    g_autoptr(Control) control = control_new(pid);
    struct live live = {input, control};
    if (!input || !(pid ? open_live(&live, arguments, error) : input_load(input, error)))
        return EXIT_FAILURE;
    g_autofree char *process =
        g_strdup_printf("process %d, %s", pid, input->profile->info.program ?: "");
    struct browser_options options = {
        .title = pid ? process : input->profile->info.path ?: input->paths->pdata[0],
        .profile = input->profile,
        .base = input->base,
        .value = input_settings.value,
        .normalize = input_settings.normalize,
        .grouping = input_settings.grouping,
        .listing = {input->catalog, input->symbolizer, annotate_sources(),
                    input_settings.full_names, SOURCE_MARGIN},
        .fetch = pid ? fetch : NULL,
        .fetch_context = &live,
        .interval_seconds = interval,
    };
    bool good = browser_run(&options, error);
    sources_free(options.listing.sources);
    return good ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command tui_command = {
    .name = "tui",
    .arguments = "[BINARY] PROFILE...",
    .summary = "Browse a profile in the terminal",
    .description = "Enter unfolds call chains, a annotates, / searches and ? lists the keys.\n",
    .examples = "hotheap tui app.prof\n"
                "hotheap tui --base app.0001.heap app.0009.heap\n"
                "hotheap tui --pid 4242\n",
    .options = OPTION_GROUPS(&live_options, &value_options, &grouping_options, &base_options,
                             &filter_options, &source_options, &symbol_options),
    .run = run_tui,
};
