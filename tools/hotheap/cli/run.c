#include <errno.h>
#include <unistd.h>

#include "cli/child.h"
#include "cli/command.h"
#include "cli/listen.h"
#include "cli/run_summary.h"
#include "format/load.h"

static char *heap_option, *cpu_option, *every_option;
static gboolean exact, quiet;

static const OptionGroup options = {
    "Options",
    (const GOptionEntry[]){
        {"heap", 0, 0, G_OPTION_ARG_FILENAME, &heap_option,
         "Write heap dumps PREFIX.0001.heap, 0002, ...", "PREFIX"},
        {"cpu", 0, 0, G_OPTION_ARG_FILENAME, &cpu_option, "Write a CPU profile", "FILE"},
        {"exact", 0, 0, G_OPTION_ARG_NONE, &exact, "Record every allocation, however many", NULL},
        {"every", 0, 0, G_OPTION_ARG_FILENAME, &every_option,
         "Also dump the heap this often: 500ms, 10s, 5m", "TIME"},
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &quiet, "Print no progress and no summary", NULL},
        G_OPTION_ENTRY_NULL,
    },
};

static const char *option_or_variable(const char *option, const char *variable) {
    const char *value = option ? option : g_getenv(variable);
    return value && *value ? value : NULL;
}

// A directory stands for a file of the usual name in it.
static char *output_path(const char *named, const char *usual_name) {
    if (g_str_has_suffix(named, "/") || g_file_test(named, G_FILE_TEST_IS_DIR))
        return g_build_filename(named, usual_name, NULL);
    return g_strdup(named);
}

static void choose_outputs(const char *program, char **heap, char **cpu) {
    const char *named_heap = option_or_variable(heap_option, "HEAPPROFILE");
    const char *named_cpu = option_or_variable(cpu_option, "CPUPROFILE");
    g_autofree char *name = g_path_get_basename(program);
    g_autofree char *directory = g_strdup_printf("hotheap-%s/", name);
    if (!named_heap && !named_cpu)
        named_heap = named_cpu = directory;
    if (!named_heap && (exact || every_option))
        named_heap = directory;
    *heap = named_heap ? output_path(named_heap, RUN_HEAP_NAME) : NULL;
    *cpu = named_cpu ? output_path(named_cpu, RUN_CPU_NAME) : NULL;
}

static void set_variable(char ***environment, const char *name, const char *value) {
    *environment = g_environ_setenv(*environment, name, value, TRUE);
}

static void prepend_to_list(char ***environment, const char *name, const char *item) {
    const char *rest = g_environ_getenv(*environment, name);
    g_autofree char *list = g_strjoin(":", item, rest && *rest ? rest : NULL, NULL);
    set_variable(environment, name, list);
}

// Finds out now, and not after a long run, that nothing can be written.
static bool set_output(char ***environment, const char *variable, const char *path,
                       GError **error) {
    if (!path)
        return true;
    g_autofree char *directory = g_path_get_dirname(path);
    bool is_device_or_pipe =
        g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR);
    if (!is_device_or_pipe &&
        (g_mkdir_with_parents(directory, 0777) != 0 || access(directory, W_OK) != 0)) {
        g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(errno), "cannot write to %s: %s",
                    directory, g_strerror(errno));
        return false;
    }
    // Absolute, for the children that start in another directory.
    g_autofree char *here = g_get_current_dir();
    g_autofree char *absolute = g_build_filename(g_path_is_absolute(path) ? "" : here, path, NULL);
    set_variable(environment, variable, absolute);
    return true;
}

// The library that belongs to this very tool, installed or in a build tree.
static char *find_library(const char *name, GError **error) {
    g_autofree char *tool = g_file_read_link("/proc/self/exe", error);
    if (!tool)
        return NULL;
    g_autofree char *bin = g_path_get_dirname(tool);
    g_autofree char *installed = g_canonicalize_filename(HOTHEAP_LIBDIR_FROM_BINDIR, bin);
    g_autofree char *built = g_canonicalize_filename("../lib", bin);
    for (char **directory = (char *[]){installed, built, NULL}; *directory; directory++) {
        g_autofree char *path = g_build_filename(*directory, name, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT, "%s is missing from %s", name, installed);
    return NULL;
}

static bool preload(char ***environment, const char *name, GError **error) {
    g_autofree char *path = find_library(name, error);
    if (!path)
        return false;
    if (strchr(path, ':')) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
                    "cannot preload %s: the loader takes no path with a colon", path);
        return false;
    }
    // The loader splits LD_PRELOAD at spaces, but not LD_LIBRARY_PATH.
    bool has_space = strchr(path, ' ');
    if (has_space) {
        g_autofree char *directory = g_path_get_dirname(path);
        prepend_to_list(environment, "LD_LIBRARY_PATH", directory);
    }
    prepend_to_list(environment, "LD_PRELOAD", has_space ? name : path);
    return true;
}

static char **profiling_environment(const char *heap, const char *cpu, GError **error) {
    g_auto(GStrv) environment = g_get_environ();
    if (!preload(&environment, heap ? HOTHEAP_SONAME : HOTHEAP_CPU_SONAME, error) ||
        !set_output(&environment, "HEAPPROFILE", heap, error) ||
        !set_output(&environment, "CPUPROFILE", cpu, error))
        return NULL;
    if (exact)
        set_variable(&environment, "HOTHEAP_SAMPLE", "exact");
    if (every_option)
        set_variable(&environment, "HEAP_PROFILE_TIME_INTERVAL", every_option);
    if (listen_address)
        set_variable(&environment, "HOTHEAP_CONTROL", "1");
    if (quiet)
        set_variable(&environment, "PERFTOOLS_VERBOSE", "-1");
    return g_steal_pointer(&environment);
}

static int run(char **command, GError **error) {
    if (!command[0])
        return command_usage_error(error, "name a command to run, as in 'hotheap run -- ./app'");
    g_autofree char *found = g_find_program_in_path(command[0]);
    if (!found && !g_file_test(command[0], G_FILE_TEST_EXISTS)) { // before making any directory
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT, "cannot run %s: %s", command[0],
                    g_strerror(ENOENT));
        return 127;
    }

    g_autoptr(Server) server = listen_address ? listen_bind(NULL, error) : NULL;
    if (listen_address && !server)
        return EXIT_FAILURE;
    g_autofree char *heap = NULL;
    g_autofree char *cpu = NULL;
    choose_outputs(command[0], &heap, &cpu);
    g_auto(GStrv) environment = profiling_environment(heap, cpu, error);
    struct child child;
    if (!environment || !child_fork(&child, command, environment, error))
        return EXIT_FAILURE;

    if (server && !listen_start(server, child.pid, error))
        return EXIT_FAILURE;
    struct timespec start;
    clock_gettime(CLOCK_REALTIME_COARSE, &start); // the clock that stamps files
    int failure = child_exec(&child, error);
    if (failure)
        return failure;
    int status = child_wait(&child);
    g_clear_pointer(&server, server_free);
    if (!quiet)
        run_summary_print(heap, cpu, start, status);
    return child_end_alike(status);
}

const Command run_command = {
    .name = "run",
    .arguments = "[--] COMMAND [ARGUMENT...]",
    .summary = "Run a command with the heap and CPU profilers on",
    .description =
        "Both profilers run, and write to the directory hotheap-COMMAND, unless one is\n"
        "named by an option, HEAPPROFILE or CPUPROFILE. With the CPU profiler alone, the\n"
        "program keeps its own malloc. Signals are passed on, the exit status is the\n"
        "command's, and a summary follows on standard error.\n",
    .examples = "hotheap run ./app\n"
                "hotheap run --heap /tmp/app --every 10s -- ./app --port 8080\n"
                "hotheap run --cpu app.prof -- make -j4\n"
                "hotheap run --listen 6060 -- ./server\n",
    .options = OPTION_GROUPS(&options, &listen_options),
    .placement = OPTIONS_FIRST,
    .run = run,
};
