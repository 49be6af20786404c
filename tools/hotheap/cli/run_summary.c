#include "cli/run_summary.h"

#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "analyze/table.h"
#include "cli/input.h"
#include "format/load.h"
#include "view/text.h"

enum { TOP_ROWS = 3, NAME_LIMIT = 100 };

// What a run wrote under one name, which each process but the first extends with its id or rank.
struct written {
    unsigned processes;
    char *name; // that of the process which wrote the most, as it likely did the real work
};

static bool is_fresh(const struct stat *file, struct timespec start) {
    return file->st_mtim.tv_sec != start.tv_sec ? file->st_mtim.tv_sec > start.tv_sec
                                                : file->st_mtim.tv_nsec >= start.tv_nsec;
}

static struct written find_written(const char *name, const char *ending, struct timespec start) {
    g_autofree char *directory = g_path_get_dirname(name);
    g_autofree char *base = g_path_get_basename(name);
    g_autofree char *pattern = g_strdup_printf("^((?:\\.[a-z]+-\\d+)?(?:_\\d+)?)%s$", ending);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GHashTable) suffixes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);

    struct written written = {0};
    off_t largest = 0;
    for (const char *entry; listing && (entry = g_dir_read_name(listing));) {
        g_autoptr(GMatchInfo) match = NULL;
        g_autofree char *path = g_build_filename(directory, entry, NULL);
        struct stat file;
        if (!g_str_has_prefix(entry, base) ||
            !g_regex_match(regex, entry + strlen(base), 0, &match) || stat(path, &file) != 0 ||
            !S_ISREG(file.st_mode) || !is_fresh(&file, start))
            continue;
        char *suffix = g_match_info_fetch(match, 1);
        if (file.st_size > largest) {
            largest = file.st_size;
            g_free(written.name);
            written.name = g_strconcat(name, suffix, NULL);
        }
        written.processes += g_hash_table_add(suffixes, suffix);
    }
    return written;
}

static void print_top(const char *path, const char *column) {
    input_settings.value = (char *)column;
    g_autoptr(GError) error = NULL;
    g_autoptr(Input) input = input_open((char *[]){(char *)path, NULL}, &error);
    if (!input) {
        command_warn("%s", error->message);
        return;
    }
    g_autofree char *headline = text_headline(input->measure);
    fprintf(stderr, "  %s\n", headline);
    g_autoptr(GArray) rows = table_rows(input_weights(input), ORDER_BY_FLAT);
    for (guint i = 0; i < MIN(rows->len, TOP_ROWS); i++) {
        struct row row = g_array_index(rows, struct row, i);
        g_autofree char *name = text_name(input->tree->sites[row.site].name, NAME_LIMIT);
        if (!amount_is_zero(row.flat))
            fprintf(stderr, "  %12s %7s  %s\n", text_amount(input->measure, row.flat).text,
                    text_share(input->measure, row.flat).text, name);
    }
}

static void print_heading(const char *kind, const char *path, unsigned processes) {
    g_autofree char *shown = text_name(path, TEXT_NAME_LIMIT);
    fprintf(stderr, "\n%s %s", kind, shown);
    if (processes > 1)
        fprintf(stderr, ", the largest of %u processes", processes);
    fputc('\n', stderr);
}

// Adds a line that can be pasted into a shell. `second` may be NULL.
static void suggest(GString *next, const char *command, const char *first, const char *second) {
    g_string_append_printf(next, "  hotheap %s", command);
    for (const char **path = (const char *[]){first, second, NULL}; *path; path++) {
        g_autofree char *shown = text_name(*path, PATH_MAX);
        bool is_plain = g_regex_match_simple("^[\\w./+-]+$", shown, G_REGEX_RAW, 0);
        g_autofree char *quoted = is_plain ? g_strdup(shown) : g_shell_quote(shown);
        g_string_append_printf(next, " %s%s", shown[0] == '-' ? "./" : "", quoted);
    }
    g_string_append_c(next, '\n');
}

static void summarize_heap(const char *name, struct timespec start, GString *next) {
    struct written written = find_written(name, "\\.\\d+\\.heap(?:\\.zst)?", start);
    g_autofree char *prefix = written.name;
    g_autoptr(GPtrArray) series = prefix ? load_series_paths(prefix) : NULL;
    if (!series || series->len == 0)
        return;
    const char *first = series->pdata[0], *last = series->pdata[series->len - 1];
    g_autoptr(Profile) newest = series->len > 1 ? load_profile(NULL, last, NULL) : NULL;
    g_autofree char *before_exit = newest ? input_dump_before_exit(prefix, newest) : NULL;
    last = before_exit ?: last;
    print_heading("Heap dump", last, written.processes);
    print_top(last, COLUMN_INUSE_SPACE);
    if (!g_str_equal(first, last)) {
        suggest(next, "diff", first, last);
    } else {
        print_top(last, COLUMN_ALLOC_SPACE);
        suggest(next, "top --value " COLUMN_ALLOC_SPACE, last, NULL);
    }
    suggest(next, "leaks", prefix, NULL);
}

static void summarize_cpu(const char *name, struct timespec start, GString *next) {
    struct written written = find_written(name, "", start);
    g_autofree char *path = written.name;
    if (!path)
        return;
    print_heading("CPU profile", path, written.processes);
    input_settings.filter.own = true; // memcpy at the top would tell nobody where to look
    print_top(path, NULL);
    suggest(next, "top --own", path, NULL);
    suggest(next, "graph -o cpu.svg", path, NULL);
}

void run_summary_print(const char *heap_prefix, const char *cpu_path, struct timespec start,
                       int wait_status) {
    signal(SIGPIPE, SIG_IGN); // the exit status is the command's, whoever reads this
    g_autoptr(GString) next = g_string_new(NULL);
    if (heap_prefix)
        summarize_heap(heap_prefix, start, next);
    if (cpu_path)
        summarize_cpu(cpu_path, start, next);

    if (next->len > 0)
        fprintf(stderr, "\nNext:\n%s", next->str);
    else if (WIFSIGNALED(wait_status))
        command_warn("no profile was written before the command died: %s",
                     g_strsignal(WTERMSIG(wait_status)));
    else
        command_warn("no profile was saved to a file. If the program is static or set-user-ID, the "
                     "library cannot be preloaded; 'hotheap record' works from outside.");
}
