#include "cli/command.h"
#include "cli/output.h"
#include "serve/save.h"
#include "view/text.h"

#include <stdio.h>

#define ACTIONS "status, dump, heap-on, heap-off, cpu-on, cpu-off or release"

static char *output, *output_directory;

static const OptionGroup options = {
    "Options",
    (const GOptionEntry[]){
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "Write the dump here; - is standard output", "FILE"},
        {"output-dir", 0, 0, G_OPTION_ARG_FILENAME, &output_directory,
         "Where dump, cpu-on and cpu-off write HOSTNAME/PROGRAM... (.)", "DIR"},
        G_OPTION_ENTRY_NULL,
    },
};

static bool print_path(char *path) {
    if (!path)
        return false;
    text_print_name(path);
    putchar('\n');
    g_free(path);
    return true;
}

static bool act(struct control *control, const char *action, GError **error) {
    if (g_str_equal(action, "dump") && !output)
        return print_path(save_heap(control, output_directory, error));
    if (g_str_equal(action, "cpu-off"))
        return print_path(save_cpu(control, output_directory, error));
    g_autoptr(GBytes) answer = g_str_equal(action, "cpu-on")
                                   ? save_begin_cpu(control, output_directory, error)
                                   : control_call(control, output ? "heap" : action, NULL, error);
    return answer &&
           output_write(output, g_bytes_get_data(answer, NULL), g_bytes_get_size(answer), error);
}

static int run_ctl(char **arguments, GError **error) {
    static const char *const actions[] = {"status", "dump",    "heap-on", "heap-off",
                                          "cpu-on", "cpu-off", "release", NULL};
    pid_t pid;
    if (!control_parse_pid(arguments[0], &pid, error))
        return EXIT_USAGE;
    const char *action = arguments[1] ?: "status";
    if (!g_strv_contains(actions, action) || (arguments[1] && arguments[2]))
        return command_usage_error(error, "after the PID comes one of " ACTIONS);
    if (output && !g_str_equal(action, "dump"))
        return command_usage_error(error, "--output is for dump; the others take --output-dir");
    g_autoptr(Control) control = control_new(pid);
    return act(control, action, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command ctl_command = {
    .name = "ctl",
    .arguments = "PID ACTION",
    .summary = "Control the profilers of a running process",
    .description =
        "The process must run with HOTHEAP_CONTROL=1, and be yours unless you are root.\n"
        "ACTION is " ACTIONS ".\n"
        "dump and cpu-off print the path of the file that they write.\n",
    .examples = "hotheap ctl 4242 status\n"
                "hotheap ctl 4242 dump -o - | hotheap top -\n"
                "hotheap ctl 4242 cpu-on; sleep 30; hotheap top $(hotheap ctl 4242 cpu-off)\n",
    .options = OPTION_GROUPS(&options),
    .run = run_ctl,
};
