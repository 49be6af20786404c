#include "cli/help.h"

#include <stdio.h>

enum { DESCRIPTION_COLUMN = 28, LONGEST_SUGGESTED = 16 };

static void print_examples(const char *examples) {
    g_auto(GStrv) lines = g_strsplit(examples, "\n", -1);
    printf("\nExamples:\n");
    for (char **line = lines; *line && **line; line++)
        printf("  %s\n", *line);
}

static void print_option(const GOptionEntry *entry) {
    int width = entry->short_name ? printf("  -%c, ", entry->short_name) : printf("      ");
    width += printf("--%s", entry->long_name);
    if (entry->arg_description)
        width += printf("=%s", entry->arg_description);
    printf("%*s%s\n", MAX(DESCRIPTION_COLUMN - width, 2), "", entry->description);
}

void help_print_command(const Command *command) {
    printf("Usage: hotheap %s [options] %s\n%s.\n", command->name, command->arguments,
           command->summary);
    if (command->description)
        printf("\n%s", command->description);
    for (const OptionGroup *const *group = command->options; group && *group; group++) {
        if (group == command->options || !g_str_equal((*group)->title, group[-1]->title))
            printf("\n%s:\n", (*group)->title);
        for (const GOptionEntry *entry = (*group)->entries; entry->long_name; entry++)
            if (!(entry->flags & G_OPTION_FLAG_HIDDEN))
                print_option(entry);
    }
    if (command->examples)
        print_examples(command->examples);
}

static void print_overview(void) {
    printf("Usage: hotheap COMMAND [options] [BINARY] PROFILE...\n"
           "Profile a program's memory and CPU time, and read the profiles.\n\nCommands:\n");
    for (const Command *const *command = commands; *command; command++)
        printf("  %-10s%s\n", (*command)->name, (*command)->summary);
    printf("\nOptions:\n");
    print_option(&(GOptionEntry){"help", 'h', .description = "Show this text, or a command's"});
    print_option(&(GOptionEntry){"version", .description = "Show the version"});
    print_examples("hotheap run --heap /tmp/app --cpu /tmp/app.prof -- ./app\n"
                   "hotheap top /tmp/app.prof\n"
                   "hotheap diff /tmp/app.0001.heap /tmp/app.0009.heap\n"
                   "hotheap leaks /tmp/app\n"
                   "hotheap graph -o app.svg /tmp/app.prof\n");
    printf("\nExit status:\n"
           "  0  success\n"
           "  1  a file could not be read or written, or the work failed\n"
           "  2  a mistake in the command line\n"
           "  3  the change is larger than --fail-above allows\n");
}

// Counts the insertions, deletions, replacements and swaps of neighbours between two short words.
static size_t edit_distance(const char *a, const char *b) {
    size_t rows = MIN(strlen(a), LONGEST_SUGGESTED), columns = MIN(strlen(b), LONGEST_SUGGESTED);
    size_t cost[LONGEST_SUGGESTED + 1][LONGEST_SUGGESTED + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1,
                             cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

const Command *help_find_command(const char *name, GError **error) {
    g_autofree char *lower = g_ascii_strdown(name + strspn(name, "-"), -1);
    const char *nearest = NULL;
    size_t least = 3;
    for (const Command *const *command = commands; *command; command++) {
        if (g_str_equal(name, (*command)->name))
            return *command;
        size_t distance =
            g_str_has_prefix(lower, (*command)->name) ? 1 : edit_distance(lower, (*command)->name);
        if (distance < least) {
            least = distance;
            nearest = (*command)->name;
        }
    }
    if (g_file_test(name, G_FILE_TEST_IS_REGULAR))
        command_usage_error(error, "a command comes first, as in 'hotheap top %s'", name);
    else if (nearest)
        command_usage_error(error, "'%s' is not a command. Did you mean '%s'?", name, nearest);
    else
        command_usage_error(error, "'%s' is not a command; 'hotheap --help' lists them", name);
    return NULL;
}

static int run_help(char **arguments, GError **error) {
    if (!arguments[0]) {
        print_overview();
        return EXIT_SUCCESS;
    }
    const Command *command = help_find_command(arguments[0], error);
    return command ? command_run(command, (char *[]){"--help", NULL}) : EXIT_USAGE;
}

const Command help_command = {
    .name = "help",
    .arguments = "[COMMAND]",
    .summary = "Describe a command, or list them all",
    .examples = "hotheap help diff\n",
    .run = run_help,
};
