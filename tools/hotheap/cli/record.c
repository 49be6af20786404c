#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/child.h"
#include "cli/output.h"
#include "cli/record_options.h"
#include "format/export.h"
#include "format/jit_map_files.h"
#include "record/summary.h"
#include "symbol/symbolizer.h"

static struct hotheap_collector *volatile collector;
static volatile sig_atomic_t interrupted;
static struct sigaction earlier_actions[NSIG];

static void on_signal(int number, siginfo_t *info, void *context) {
    interrupted = true;
    if (collector)
        hotheap_collector_stop(collector);
    if (earlier_actions[number].sa_flags & SA_SIGINFO) // passes it on to the command
        earlier_actions[number].sa_sigaction(number, info, context);
}

static void stop_on(int number) {
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(number, &action, &earlier_actions[number]);
}

// A recording cannot be repeated, so find out now if it could not be saved.
static bool check_output(const char *path, GError **error) {
    g_autofree char *directory = g_path_get_dirname(path);
    bool in_place =
        g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR);
    int code = g_file_test(path, G_FILE_TEST_IS_DIR) ? EISDIR
               : eaccess(in_place ? path : directory, W_OK) != 0 ? errno
                                                                 : 0;
    if (!code || g_str_equal(path, "-"))
        return true;
    g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(code), "cannot write %s: %s", path,
                g_strerror(code));
    return false;
}

static bool open_collector(const struct hotheap_collector_settings *settings, GError **error) {
    struct rlimit descriptors; // a command has been forked by now, and keeps its own limit
    getrlimit(RLIMIT_NOFILE, &descriptors);
    descriptors.rlim_cur = descriptors.rlim_max;
    setrlimit(RLIMIT_NOFILE, &descriptors);

    g_autofree char *problem = NULL;
    collector = hotheap_collector_open(settings, &problem);
    if (!collector)
        g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, problem);
    else if (interrupted)
        hotheap_collector_stop(collector);
    return collector != NULL;
}

static bool save(struct profile *profile, struct hotheap_collector_counts counts,
                 const struct record_settings *settings, GError **error) {
    if (!counts.processes) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                    counts.refused ? "the processes named '%s' belong to another user; run as that "
                                     "user, or with CAP_PERFMON and CAP_SYS_PTRACE"
                                   : "no process was named '%s'",
                    settings->collector.name);
        return false;
    }
    g_autoptr(GError) map_error = NULL;
    g_autoptr(JitMap) map = jit_map_load(NULL, settings->jit_maps, &map_error);
    if (map)
        jit_map_apply(map, profile);
    else
        command_warn("%s; the profile is saved without it, and reports take --jit-map too",
                     map_error->message);

    symbolizer_demangle(profile->catalog, 0);
    g_autoptr(GBytes) bytes = export_pprof(profile);
    if (!output_write(settings->output, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes),
                      error))
        return false;
    for (guint i = 0; i < profile->notes->len; i++)
        command_warn("%s", (const char *)profile->notes->pdata[i]);
    g_autofree char *quoted = g_shell_quote(settings->output);
    command_warn("%" PRIu64 " samples, %" PRIu64 " lost, %" PRIu64
                 " with a cut stack; next: hotheap top %s",
                 counts.samples, counts.lost, counts.cut, quoted);
    return true;
}

static void *close_collector(void *finished) {
    hotheap_collector_close(finished);
    return NULL;
}

static bool collect_and_save(const struct record_settings *settings,
                             enum hotheap_collector_end *end, GError **error) {
    struct summary *summary = summary_new(collector);
    *end = hotheap_collector_collect(collector, settings->seconds, summary_add, summary);
    g_autoptr(Profile) profile = summary_finish(summary);
    if (settings->collector.pid_count == 1)
        profile->info.pid = (uint64_t)settings->collector.pids[0];

    // The kernel takes about as long to release the rings as we take to write the file.
    struct hotheap_collector *finished = collector;
    struct hotheap_collector_counts counts = hotheap_collector_get_counts(finished);
    collector = NULL; // for on_signal
    GThread *closer = g_thread_new("close", close_collector, finished);
    bool saved = save(profile, counts, settings, error);
    g_thread_join(closer);
    return saved;
}

static int record_running(const struct record_settings *settings, GError **error) {
    stop_on(SIGINT);
    stop_on(SIGTERM);
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) // nohup has ignored it
        stop_on(SIGHUP);
    if (!open_collector(&settings->collector, error))
        return EXIT_FAILURE;
    command_warn("recording; Ctrl-C stops");
    enum hotheap_collector_end end;
    return collect_and_save(settings, &end, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int record_new(struct record_settings settings, char **command, GError **error) {
    struct child child;
    if (!child_fork(&child, command, NULL, error))
        return EXIT_FAILURE;
    stop_on(SIGINT);
    stop_on(SIGTERM);
    settings.collector.pids = &child.pid;
    settings.collector.pid_count = 1;
    settings.collector.wait_for_exec = true;
    if (!open_collector(&settings.collector, error))
        return EXIT_FAILURE;
    int failure = child_exec(&child, error);
    if (failure)
        return failure;

    enum hotheap_collector_end end;
    bool saved = collect_and_save(&settings, &end, error);
    if (end == HOTHEAP_COLLECTOR_TIME_UP)
        kill(child.pid, SIGTERM);
    int status = child_wait(&child);
    if (!saved)
        return EXIT_FAILURE;
    return end == HOTHEAP_COLLECTOR_TIME_UP ? EXIT_SUCCESS : child_end_alike(status);
}

static int run_record(char **command, GError **error) {
    static struct record_settings settings;
    if (!record_settings_get(&settings, error))
        return EXIT_USAGE;
    bool running = settings.collector.pid_count || settings.collector.name;
    if (running == (*command != NULL))
        return command_usage_error(error, running ? "give a command, or --pid or --name, not both"
                                                  : "give a command to run, --pid or --name");
    if (!check_output(settings.output, error))
        return EXIT_FAILURE;
    return running ? record_running(&settings, error) : record_new(settings, command, error);
}

const Command record_command = {
    .name = "record",
    .arguments = "[--pid N | --name NAME | -- COMMAND...]",
    .summary = "Sample any process from outside, with perf events",
    .description =
        "Threads and children are followed. Stacks need no frame pointers. Recording ends\n"
        "with Ctrl-C, with the command or the pids, or after --seconds, which then sends\n"
        "a command SIGTERM. The file is profile.proto, with a column for each event.\n",
    .examples = "hotheap record -o app.pb.gz -- ./app --port 8080\n"
                "hotheap record --pid 4242 --seconds 10 -e cpu-clock,page-faults\n"
                "hotheap record --name nginx --seconds 30 --kernel\n",
    .options =
        OPTION_GROUPS(&record_target_options, &record_sampling_options, &record_buffer_options),
    .placement = OPTIONS_FIRST,
    .run = run_record,
};
