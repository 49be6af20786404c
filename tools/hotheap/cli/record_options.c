#include "cli/record_options.h"

#include <math.h>

#define USUAL_OUTPUT "record.pb.gz"

static char **pid_lists, **event_lists, **jit_maps;
static char *name, *output, *seconds, *scan_interval, *frequency, *period, *ring_pages,
    *stack_bytes, *wakeup_count;
static gboolean no_call_chains, exclude_user, include_kernel, include_hypervisor;

#define TEXT(name, letter, variable, description, argument)                                        \
    { name, letter, 0, G_OPTION_ARG_FILENAME, &(variable), description, argument }
#define LIST(name, letter, variable, description, argument)                                        \
    { name, letter, 0, G_OPTION_ARG_FILENAME_ARRAY, &(variable), description, argument }
#define FLAG(name, variable, description)                                                          \
    { name, 0, 0, G_OPTION_ARG_NONE, &(variable), description, NULL }

const OptionGroup record_target_options = {
    "Recording",
    (const GOptionEntry[]){
        LIST("pid", 'p', pid_lists, "Sample these running processes", "N,..."),
        TEXT("name", 0, name, "Sample all processes of this name, new ones too", "NAME"),
        TEXT("scan-interval", 0, scan_interval, "Look for new ones this often (100)", "MS"),
        TEXT("seconds", 0, seconds, "Stop after this long", "N"),
        TEXT("output", 'o', output, "Write the profile here (" USUAL_OUTPUT ")", "FILE"),
        LIST("jit-map", 0, jit_maps, "At the end, name generated code from this table", "FILE"),
        G_OPTION_ENTRY_NULL,
    }};

const OptionGroup record_sampling_options = {
    "Sampling",
    (const GOptionEntry[]){
        LIST("event", 'e', event_lists, "cpu-clock, page-faults, context-switches, cycles, ...",
             "NAME,..."),
        TEXT("frequency", 'F', frequency, "Samples a second (1000)", "HZ"),
        TEXT("period", 'c', period, "Sample once in N events or nanoseconds instead", "N"),
        FLAG("no-call-chains", no_call_chains, "Keep only the sampled instruction"),
        FLAG("kernel", include_kernel, "Sample in the kernel too"),
        FLAG("hypervisor", include_hypervisor, "Sample in the hypervisor too"),
        FLAG("no-user", exclude_user, "Do not sample in user mode"),
        G_OPTION_ENTRY_NULL,
    }};

const OptionGroup record_buffer_options = {
    "Buffers",
    (const GOptionEntry[]){
        TEXT("ring-pages", 'm', ring_pages, "Pages in each CPU's ring, a power of two", "N"),
        TEXT("stack-bytes", 0, stack_bytes, "Bytes of stack to copy, up to 65528", "N"),
        TEXT("wakeup", 0, wakeup_count, "Empty a ring after this many samples", "N"),
        G_OPTION_ENTRY_NULL,
    }};

// Leaves `value` alone if the option was not given.
static bool get_number(const char *option, const char *text, uint64_t limit, uint64_t *value,
                       GError **error) {
    if (!text || g_ascii_string_to_unsigned(text, 10, 1, limit, value, NULL))
        return true;
    command_usage_error(error,
                        "--%s takes a whole number from 1 to %" G_GUINT64_FORMAT ", not '%s'",
                        option, limit, text);
    return false;
}

static bool get_unsigned(const char *option, const char *text, unsigned *value, GError **error) {
    uint64_t wide = *value;
    bool good = get_number(option, text, INT32_MAX, &wide, error);
    *value = (unsigned)wide;
    return good;
}

// The items of options that may be repeated and may each hold a list.
static char **split_lists(char **lists) {
    g_autofree char *joined = lists ? g_strjoinv(",", lists) : NULL;
    char **items = g_strsplit(joined ?: "", ",", -1);
    for (char **item = items; *item; item++)
        g_strstrip(*item);
    return items;
}

static bool get_pids(struct hotheap_collector_settings *settings, GError **error) {
    g_auto(GStrv) words = split_lists(pid_lists);
    pid_t *pids = g_new0(pid_t, g_strv_length(words));
    settings->pids = pids;
    for (char **word = words; *word; word++)
        if (!get_unsigned("pid", *word, (unsigned *)&pids[settings->pid_count++], error))
            return false;
    return true;
}

static bool get_seconds(double *value, GError **error) {
    char *end = NULL;
    *value = seconds ? g_ascii_strtod(seconds, &end) : -1;
    if (!seconds || (*value > 0 && isfinite(*value) && (!*end || g_str_equal(end, "s"))))
        return true;
    command_usage_error(error, "--seconds takes a number above 0, not '%s'", seconds);
    return false;
}

bool record_settings_get(struct record_settings *settings, GError **error) {
    *settings = (struct record_settings){.collector = hotheap_collector_defaults(),
                                         .output = output ?: USUAL_OUTPUT,
                                         .jit_maps = jit_maps};
    struct hotheap_collector_settings *to = &settings->collector;
    to->name = name;
    to->events = (const char *const *)split_lists(event_lists);
    to->call_chains = !no_call_chains;
    to->exclude_user = exclude_user;
    to->exclude_kernel = !include_kernel;
    to->exclude_hypervisor = !include_hypervisor;
    if (frequency && period) {
        command_usage_error(error, "give --frequency or --period, not both");
        return false;
    }
    return get_pids(to, error) && get_seconds(&settings->seconds, error) &&
           get_number("frequency", frequency, INT32_MAX, &to->frequency, error) &&
           get_number("period", period, INT64_MAX, &to->period, error) &&
           get_unsigned("scan-interval", scan_interval, &to->scan_interval_ms, error) &&
           get_unsigned("ring-pages", ring_pages, &to->ring_pages, error) &&
           get_unsigned("stack-bytes", stack_bytes, &to->stack_bytes, error) &&
           get_unsigned("wakeup", wakeup_count, &to->wakeup_count, error);
}
