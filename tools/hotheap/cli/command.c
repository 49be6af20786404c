#include "cli/command.h"

#include <errno.h>
#include <stdio.h>

#include "cli/help.h"

#define COMMAND(name) extern const Command name##_command;
#include "cli/commands.def"
#undef COMMAND

const Command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "cli/commands.def" // NOLINT(readability-duplicate-include)
#undef COMMAND
    NULL,
};

int command_usage_error(GError **error, const char *format, ...) {
    va_list values;
    va_start(values, format);
    g_propagate_error(error,
                      g_error_new_valist(G_OPTION_ERROR, G_OPTION_ERROR_FAILED, format, values));
    va_end(values);
    return EXIT_USAGE;
}

void command_warn(const char *format, ...) {
    va_list values;
    va_start(values, format);
    g_autofree char *message = g_strdup_vprintf(format, values);
    va_end(values);
    fputs("hotheap: ", stderr);
    for (const char *at = message; *at; at++)
        fprintf(stderr, g_ascii_iscntrl(*at) && *at != '\n' ? "\\x%02x" : "%c", *at);
    fputc('\n', stderr);
}

// Takes the options out of `*words`, whose first is the command's name.
static bool parse_options(const Command *command, char ***words, gboolean *help, GError **error) {
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    const GOptionEntry help_entries[] = {{"help", 'h', 0, G_OPTION_ARG_NONE, help, NULL, NULL},
                                         G_OPTION_ENTRY_NULL};
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_set_strict_posix(context, command->placement == OPTIONS_FIRST);
    g_option_context_add_main_entries(context, help_entries, NULL);
    for (const OptionGroup *const *group = command->options; group && *group; group++)
        g_option_context_add_main_entries(context, (*group)->entries, NULL);
    if (!g_option_context_parse_strv(context, words, error))
        return false;

    // GOption leaves the separator in place when a word after it looks like an option.
    for (char **word = *words + 1; *word; word++) {
        if (g_str_equal(*word, "--")) {
            g_free(*word);
            memmove(word, word + 1, g_strv_length(word + 1) * sizeof *word + sizeof *word);
            break;
        }
        if (command->placement == OPTIONS_FIRST)
            break;
    }
    return true;
}

// The command's name and its words, with "-n5" split in two, as GOption needs it.
static char **command_line(const Command *command, char **words) {
    g_autoptr(GStrvBuilder) line = g_strv_builder_new();
    g_strv_builder_add(line, command->name);
    for (bool ours = command->placement == OPTIONS_ANYWHERE; *words; words++) {
        const char *word = *words;
        ours &= !g_str_equal(word, "--");
        if (ours && g_regex_match_simple("^-[a-zA-Z][0-9]+$", word, G_REGEX_RAW, 0))
            g_strv_builder_add_many(line, (char[]){'-', word[1], '\0'}, word + 2, NULL);
        else
            g_strv_builder_add(line, word);
    }
    return g_strv_builder_end(line);
}

static int parse_and_run(const Command *command, char **words, GError **error) {
    if (command->placement == OPTIONS_OWN)
        return command->run(words, error);

    g_auto(GStrv) line = command_line(command, words);
    gboolean help = FALSE;
    if (!parse_options(command, &line, &help, error))
        return EXIT_USAGE;
    if (help) {
        help_print_command(command);
        return EXIT_SUCCESS;
    }
    return command->run(line + 1, error);
}

int command_run(const Command *command, char **words) {
    g_autoptr(GError) error = NULL;
    int status = parse_and_run(command, words, &error);
    if (error && error->domain == G_OPTION_ERROR) {
        command_warn("%s\nTry 'hotheap %s --help'.", error->message, command->name);
        return EXIT_USAGE;
    }
    if (error) {
        command_warn("%s", error->message);
        return status == EXIT_SUCCESS ? EXIT_FAILURE : status;
    }
    if (fflush(stdout) != 0 || ferror(stdout)) {
        if (errno != EPIPE)
            command_warn("cannot write the output: %s", g_strerror(errno));
        return EXIT_FAILURE;
    }
    return status;
}
