// What a command is. Each has a file here that defines `const Command NAME_command`, and a line
// in commands.def.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Exit statuses, beside EXIT_SUCCESS and EXIT_FAILURE.
enum { EXIT_USAGE = 2, EXIT_LIMIT_PASSED = 3 };

// Options that --help lists under a title, which neighbours may share. Take text with
// G_OPTION_ARG_FILENAME: G_OPTION_ARG_STRING refuses all but ASCII in the C locale.
typedef struct {
    const char *title;
    const GOptionEntry *entries; // ends with G_OPTION_ENTRY_NULL
} OptionGroup;

#define OPTION_GROUPS(...) ((const OptionGroup *const[]){__VA_ARGS__, NULL})

typedef enum {
    OPTIONS_ANYWHERE,
    OPTIONS_FIRST, // the first other word ends them, as it begins another program's command line
    OPTIONS_OWN,   // the command gets every word as typed, --help too
} OptionPlacement;

typedef struct {
    const char *name;
    const char *arguments;   // as in the usage line, after "[options]"
    const char *summary;     // one short line with no full stop
    const char *description; // optional: lines of up to 80 columns, each ending in a newline
    const char *examples;    // command lines, each ending in a newline
    const OptionGroup *const *options; // optional: OPTION_GROUPS(...)
    OptionPlacement placement;
    // Takes the words that are not options, ending with NULL, and returns the exit status. If it
    // sets `error`, that is printed and gives the status: EXIT_USAGE for a G_OPTION_ERROR.
    int (*run)(char **arguments, GError **error);
} Command;

// Every command, in the order of --help, ending with NULL.
extern const Command *const commands[];

// Parses the words after the command's name, runs it, reports any error and returns the status.
int command_run(const Command *command, char **words);

// Sets `error` to a mistake in the command line, and returns EXIT_USAGE.
int command_usage_error(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Prints "hotheap: MESSAGE" on standard error, with control characters made visible.
void command_warn(const char *format, ...) G_GNUC_PRINTF(1, 2);
