#include "cli/input.h"

struct input_settings input_settings;

static gboolean set_grouping(G_GNUC_UNUSED const char *option, const char *value,
                             G_GNUC_UNUSED gpointer data, GError **error) {
    g_autoptr(GString) known = g_string_new(NULL);
    for (enum grouping grouping = 0; grouping < GROUPING_COUNT; grouping++) {
        // Plurals too: "lines", "addresses".
        const char *name = grouping_names[grouping];
        if (g_ascii_strncasecmp(value, name, strlen(name)) == 0 &&
            value[strlen(name) + strspn(value + strlen(name), "es")] == '\0') {
            input_settings.grouping = grouping;
            return TRUE;
        }
        g_string_append_printf(known, "%s%s", grouping ? ", " : "", name);
    }
    command_usage_error(error, "cannot group by '%s'; choose from %s", value, known->str);
    return FALSE;
}

#define TEXT(name, field, description, argument)                                                   \
    { name, 0, 0, G_OPTION_ARG_FILENAME, &input_settings.field, description, argument }
#define FLAG(name, field, description)                                                             \
    { name, 0, 0, G_OPTION_ARG_NONE, &input_settings.field, description, NULL }

const OptionGroup value_options = {
    "Options", (const GOptionEntry[]){
                   TEXT("value", value, "inuse_space, alloc_objects, cpu, ...: see 'info'", "NAME"),
                   TEXT("event", value, "The same, for a profile of perf events", "NAME"),
                   G_OPTION_ENTRY_NULL,
               }};

const OptionGroup grouping_options = {
    "Options", (const GOptionEntry[]){
                   {"by", 0, 0, G_OPTION_ARG_CALLBACK, set_grouping,
                    "function, line, file, address, module, thread, label, command", "KEY"},
                   G_OPTION_ENTRY_NULL,
               }};

const OptionGroup base_options = {
    "Options", (const GOptionEntry[]){
                   TEXT("base", base, "Show the change since this profile", "OLD"),
                   FLAG("normalize", normalize, "First scale the new profile to the old total"),
                   G_OPTION_ENTRY_NULL,
               }};

const OptionGroup filter_options = {
    "Filters",
    (const GOptionEntry[]){
        TEXT("focus", filter.focus, "Keep the stacks that have a matching frame", "REGEX"),
        TEXT("ignore", filter.ignore, "Drop the stacks that have a matching frame", "REGEX"),
        TEXT("hide", filter.hide, "Remove matching frames, charging their callers", "REGEX"),
        TEXT("show", filter.show, "Remove the frames that do not match", "REGEX"),
        TEXT("show-from", filter.show_from, "Start stacks at their outermost match", "REGEX"),
        TEXT("prune-from", filter.prune_from, "End stacks at their innermost match", "REGEX"),
        TEXT("thread", filter.thread, "Keep the samples of matching threads", "REGEX"),
        TEXT("label", filter.label, "Keep the samples that have a matching label", "REGEX"),
        TEXT("command", filter.command, "Keep the samples of matching commands", "REGEX"),
        TEXT("address", filter.addresses, "Keep the samples taken in this range", "START-END"),
        FLAG("own", filter.own, "Charge libc and standard libraries to their callers"),
        FLAG("no-inlines", filter.no_inlines, "Charge inlined code to the function around it"),
        FLAG("no-fold", filter.no_fold, "Keep operator new, std::allocator and the like"),
        G_OPTION_ENTRY_NULL,
    }};

const OptionGroup symbol_options = {
    "Symbols",
    (const GOptionEntry[]){
        TEXT("sysroot", sysroot, "A copy of the profiled machine's files", "DIR"),
        {"debug-dir", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &input_settings.debug_directories,
         "Also look here for binaries and debug files", "DIR"},
        {"jit-map", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &input_settings.jit_maps,
         "Name generated code from a table of translations", "FILE"},
        {"perf-map", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &input_settings.perf_maps,
         "Name generated code from a perf-PID.map", "FILE"},
        FLAG("full-names", full_names, "Keep template arguments and parameter types"),
        G_OPTION_ENTRY_NULL,
    }};
