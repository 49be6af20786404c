// The script takes one dash or two and any unique start of a name, as getopt_long_only does and
// GOption does not.
#include "cli/pprof.h"

#include <getopt.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/help.h"

// Options of one of the first three groups exclude each other.
enum group { MODE, GRAIN, VALUE, SETTING, NO_EFFECT, UNSUPPORTED };

#define FLAG(group, name)                                                                          \
    { name, no_argument, NULL, group }
#define VALUED(group, name)                                                                        \
    { name, required_argument, NULL, group }

static const struct option options[] = {
    FLAG(MODE, "text"),
    FLAG(MODE, "callgrind"),
    FLAG(MODE, "collapsed"),
    FLAG(MODE, "raw"),
    FLAG(MODE, "dot"),
    FLAG(MODE, "ps"),
    FLAG(MODE, "pdf"),
    FLAG(MODE, "svg"),
    FLAG(MODE, "gif"),
    FLAG(MODE, "png"),
    FLAG(MODE, "gv"),
    FLAG(MODE, "evince"),
    FLAG(MODE, "web"),
    VALUED(MODE, "list"),
    VALUED(MODE, "disasm"),
    FLAG(MODE, "interactive"),
    FLAG(MODE, "help"),
    FLAG(MODE, "version"),
    FLAG(GRAIN, "functions"),
    FLAG(GRAIN, "lines"),
    FLAG(GRAIN, "files"),
    FLAG(GRAIN, "addresses"),
    FLAG(VALUE, COLUMN_INUSE_SPACE),
    FLAG(VALUE, COLUMN_INUSE_OBJECTS),
    FLAG(VALUE, COLUMN_ALLOC_SPACE),
    FLAG(VALUE, COLUMN_ALLOC_OBJECTS),
    FLAG(SETTING, "cum"),
    FLAG(SETTING, "show_bytes"),
    FLAG(SETTING, "drop_negative"),
    FLAG(SETTING, "stacks"),
    FLAG(SETTING, "no_strip_temp"),
    FLAG(SETTING, "show_addresses"),
    VALUED(SETTING, "base"),
    VALUED(SETTING, "focus"),
    VALUED(SETTING, "ignore"),
    VALUED(SETTING, "lib_prefix"),
    VALUED(SETTING, "add_lib"),
    VALUED(SETTING, "seconds"),
    VALUED(SETTING, "nodecount"),
    VALUED(SETTING, "nodefraction"),
    VALUED(SETTING, "edgefraction"),
    VALUED(NO_EFFECT, "maxdegree"),
    VALUED(NO_EFFECT, "scale"),
    VALUED(NO_EFFECT, "tools"),
    FLAG(NO_EFFECT, "heapcheck"),
    FLAG(NO_EFFECT, "no-auto-signal-frm"),
    FLAG(NO_EFFECT, "debug"),
    FLAG(UNSUPPORTED, "total_delay"),
    FLAG(UNSUPPORTED, "contentions"),
    FLAG(UNSUPPORTED, "mean_delay"),
    FLAG(UNSUPPORTED, "symbols"),
    FLAG(UNSUPPORTED, "test"),
    {0},
};

struct command_line {
    struct pprof_request request;
    const char *chosen[SETTING]; // the option taken from each of the first groups
    bool show_addresses;
    double seconds;
    GPtrArray *library_directories;
};

static bool parse_number(const char *name, const char *text, double *number, GError **error) {
    char *end;
    *number = g_ascii_strtod(text, &end);
    if (end > text && !*end && *number >= 0 && *number <= INT32_MAX)
        return true;
    command_usage_error(error, "--%s takes a number, not '%s'", name, text);
    return false;
}

static bool apply_setting(struct command_line *line, const char *name, char *value,
                          GError **error) {
    struct pprof_request *request = &line->request;
    request->layout.by_cum |= g_str_equal(name, "cum");
    request->layout.show_bytes |= g_str_equal(name, "show_bytes");
    request->drop_negative |= g_str_equal(name, "drop_negative");
    request->with_stacks |= g_str_equal(name, "stacks");
    line->show_addresses |= g_str_equal(name, "show_addresses");
    input_settings.full_names |= g_str_equal(name, "no_strip_temp");
    if (!value || !*value) // scripts pass --focus= for none
        return true;
    double number;
    if (g_str_equal(name, "base"))
        input_settings.base = value;
    else if (g_str_equal(name, "focus"))
        request->focus = value;
    else if (g_str_equal(name, "ignore"))
        request->ignore = value;
    else if (g_str_equal(name, "lib_prefix"))
        input_settings.sysroot = strsep(&value, ",");
    else if (g_str_equal(name, "add_lib"))
        g_ptr_array_add(line->library_directories, g_path_get_dirname(value));
    else if (!parse_number(name, value, &number, error))
        return false;
    else if (g_str_equal(name, "seconds"))
        line->seconds = number;
    else if (g_str_equal(name, "nodecount"))
        request->limits.node_count = (uint32_t)number;
    else if (g_str_equal(name, "nodefraction"))
        request->limits.node_fraction = number;
    else
        request->limits.edge_fraction = number;
    return true;
}

static bool apply(struct command_line *line, const struct option *option, char *value,
                  GError **error) {
    if (option->val == UNSUPPORTED) {
        command_usage_error(error, "--%s is not supported", option->name);
        return false;
    }
    if (option->val >= SETTING)
        return option->val == NO_EFFECT || apply_setting(line, option->name, value, error);
    const char **chosen = &line->chosen[option->val];
    if (*chosen && *chosen != option->name) {
        command_usage_error(error, "--%s and --%s exclude each other", *chosen, option->name);
        return false;
    }
    *chosen = option->name;
    if (value)
        line->request.subject = value;
    return true;
}

// Leaves the other words in `words`, from `optind` on.
static bool parse(struct command_line *line, int count, char **words, GError **error) {
    opterr = 0;
    for (int index, found; (found = getopt_long_only(count, words, ":", options, &index)) != -1;) {
        if (found == ':' || found == '?') {
            command_usage_error(
                error, found == ':' ? "%s needs a value" : "unknown or ambiguous option %s",
                words[optind - 1]);
            return false;
        }
        if (!apply(line, &options[index], optarg, error))
            return false;
    }
    struct pprof_request *request = &line->request;
    const char *mode = line->chosen[MODE], *grain = line->chosen[GRAIN];
    request->mode = mode ? mode : isatty(STDOUT_FILENO) ? "interactive" : "text";
    request->is_interactive = g_str_equal(request->mode, "interactive");
    request->value = line->chosen[VALUE];
    for (enum grouping grouping = 0; grain && grouping <= BY_ADDRESS; grouping++)
        if (g_str_has_prefix(grain, grouping_names[grouping]))
            request->grouping = grouping;
    if (line->show_addresses)
        request->grouping = BY_ADDRESS;
    return true;
}

// The script takes HOST:PORT for a server, and asks it for a CPU profile unless a path says
// otherwise.
static char *profile_argument(const char *word, double seconds) {
    const char *server = "^(https?://)?([\\w.-]+|\\[[\\da-f:]+\\]):\\d+";
    g_autofree char *with_path = g_strconcat(server, "(/|$)", NULL);
    if (g_file_test(word, G_FILE_TEST_EXISTS) ||
        !g_regex_match_simple(with_path, word, G_REGEX_RAW, 0))
        return g_strdup(word);
    GString *url = g_string_new(strstr(word, "://") ? "" : "http://");
    g_string_append(url, word);
    if (!strstr(word, "/pprof/"))
        g_string_append(url, g_str_has_suffix(word, "/") ? "pprof/profile" : "/pprof/profile");
    if (g_str_has_suffix(url->str, "/profile"))
        g_string_append_printf(url, "?seconds=%.0f", seconds);
    return g_string_free(url, false);
}

extern const Command pprof_command;

static int run_pprof(char **arguments, GError **error) {
    g_autoptr(GPtrArray) directories = g_ptr_array_new_null_terminated(1, g_free, true);
    struct command_line line = {
        .request = {.layout.max_rows = UINT32_MAX, .limits = CALLGRAPH_DEFAULT_LIMITS},
        .seconds = 30,
        .library_directories = directories};
    int count = (int)g_strv_length(arguments) + 1;
    g_autofree char **words = g_new(char *, count + 1);
    words[0] = "pprof";
    memcpy(words + 1, arguments, count * sizeof *words);
    if (!parse(&line, count, words, error))
        return EXIT_USAGE;
    if (g_str_equal(line.request.mode, "help")) {
        help_print_command(&pprof_command);
        return EXIT_SUCCESS;
    }
    if (g_str_equal(line.request.mode, "version")) {
        puts("pprof (part of hotheap " HOTHEAP_VERSION ")");
        return EXIT_SUCCESS;
    }
    input_settings.debug_directories = (char **)directories->pdata;
    g_auto(GStrv) profiles = g_new0(char *, count - optind + 1);
    for (int i = optind; i < count; i++)
        profiles[i - optind] = profile_argument(words[i], line.seconds);
    bool done =
        (line.request.is_interactive ? pprof_prompt : pprof_report)(&line.request, profiles, error);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command pprof_command = {
    .name = "pprof",
    .arguments = "[PROGRAM] PROFILE...",
    .summary = "Take the command line of gperftools' pprof script",
    .description =
        "It also runs under the names pprof and google-pprof. Without an output option it\n"
        "prompts on a terminal, and prints --text elsewhere.\n"
        "\n"
        "Options:\n"
        "  Output      --text --list=REGEX --disasm=REGEX --callgrind --collapsed --raw\n"
        "              --dot --ps --pdf --svg --gif --png --gv --evince --web\n"
        "              --interactive\n"
        "  Rows        --functions --lines --files --addresses --cum --stacks\n"
        "  Heap value  --inuse_space --inuse_objects --alloc_space --alloc_objects\n"
        "              --show_bytes\n"
        "  Selection   --focus=REGEX --ignore=REGEX --base=PROFILE --drop_negative\n"
        "  Graph       --nodecount=N --nodefraction=F --edgefraction=F\n"
        "  Symbols     --lib_prefix=DIR --add_lib=FILE --no_strip_temp --show_addresses\n"
        "  Servers     --seconds=N\n",
    .examples = "hotheap pprof --text ./app app.prof\n"
                "hotheap pprof --pdf --base=app.0001.heap ./app app.0009.heap > growth.pdf\n",
    .placement = OPTIONS_OWN,
    .run = run_pprof,
};
