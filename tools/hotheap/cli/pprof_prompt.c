// Each command reads the files again, which is quick and lets it filter them afresh.
#include <glib/gstdio.h>

#include "cli/export.h"
#include "cli/pprof.h"
#include "format/load.h"

static const char help[] =
    "top[N] [--cum] [--lines] [FOCUS] [-IGNORE]  the N largest functions, 10 by default\n"
    "list REGEX [-IGNORE]                        annotated source\n"
    "disasm REGEX [-IGNORE]                      annotated instructions\n"
    "web, gv, evince [FOCUS] [-IGNORE]           the call graph, in that viewer\n"
    "callgrind [FILE]                            write FILE, or start kcachegrind\n"
    "help, quit\n"
    "FOCUS keeps and IGNORE drops the stacks with a frame that matches.\n";

static void add_alternative(char **expression, const char *word) {
    char *joined = *expression ? g_strconcat(*expression, "|", word, NULL) : g_strdup(word);
    g_free(*expression);
    *expression = joined;
}

static bool take_row_count(const char *verb, const char *name, uint32_t *count) {
    uint64_t number = 10;
    if (!g_str_has_prefix(verb, name) ||
        (verb[strlen(name)] &&
         !g_ascii_string_to_unsigned(verb + strlen(name), 10, 0, UINT32_MAX, &number, NULL)))
        return false;
    *count = (uint32_t)number;
    return true;
}

static bool obey(struct pprof_request request, char **words, char **arguments, GError **error) {
    g_autofree char *wanted = NULL;
    g_autofree char *ignored = g_strdup(request.ignore);
    request.layout.by_cum = false;
    for (char **word = words + 1; *word; word++) {
        if (g_str_equal(*word, "--cum") || g_str_equal(*word, "-cum"))
            request.layout.by_cum = true;
        else if (g_str_equal(*word, "--lines") || g_str_equal(*word, "-lines"))
            request.grouping = BY_LINE;
        else if (**word == '-')
            add_alternative(&ignored, *word + 1);
        else if (**word)
            add_alternative(&wanted, *word);
    }
    request.ignore = ignored;
    request.mode = g_str_equal(words[0], "weblist") ? "list" : words[0];
    if (take_row_count(words[0], "top", &request.layout.max_rows) ||
        take_row_count(words[0], "text", &request.layout.max_rows))
        request.mode = "text";

    if (g_strv_contains((const char *[]){"text", "web", "gv", "evince", NULL}, request.mode)) {
        request.focus = wanted ? wanted : request.focus;
    } else if (g_str_equal(request.mode, "callgrind")) {
        request.mode = wanted ? "callgrind" : "kcachegrind";
        request.subject = wanted;
    } else if (g_str_equal(request.mode, "list") || g_str_equal(request.mode, "disasm")) {
        request.subject = wanted ? wanted : ".";
    } else {
        fputs(g_str_equal(request.mode, "help") ? help : "Unknown command: try 'help'.\n", stderr);
        return true;
    }
    return pprof_report(&request, arguments, error);
}

static void converse(const struct pprof_request *request, char **arguments) {
    g_autofree char *line = NULL;
    size_t capacity = 0;
    fputs("Welcome to pprof!  For help, type 'help'.\n", stderr);
    while (fflush(stdout) == 0 && fputs("(pprof) ", stderr) >= 0 &&
           getline(&line, &capacity, stdin) >= 0) {
        g_auto(GStrv) words = g_strsplit_set(g_strstrip(line), " \t", -1);
        g_autoptr(GError) error = NULL;
        if (!words[0])
            continue;
        if (g_str_equal(words[0], "quit") || g_str_equal(words[0], "exit"))
            return;
        if (!obey(*request, words, arguments, &error) && error)
            command_warn("%s", error->message);
    }
}

bool pprof_prompt(const struct pprof_request *request, char **arguments, GError **error) {
    bool are_files = true;
    for (char **word = arguments; *word; word++)
        are_files &= g_file_test(*word, G_FILE_TEST_IS_REGULAR);
    if (are_files) {
        g_autoptr(Input) input = input_open(arguments, error); // to fail before the first prompt
        if (input)
            converse(request, arguments);
        return input != NULL;
    }
    // A server, a pipe or a growing series would not give the same profile twice.
    g_autofree char *copy = pprof_temporary_file("pb.gz", error);
    if (!copy)
        return false;
    g_autoptr(Input) input = input_open(arguments, error);
    bool copied = input && export_input(input, "pprof", copy, error);
    if (copied)
        converse(request, load_is_binary(arguments[0]) && arguments[1]
                              ? (char *[]){arguments[0], copy, NULL}
                              : (char *[]){copy, NULL});
    g_unlink(copy);
    return copied;
}
