#include <locale.h>
#include <stdio.h>

#include "cli/help.h"

int main(int argc, char **argv) {
    // Only the character set follows the locale: numbers are read and written one way everywhere.
    setlocale(LC_CTYPE, "");

    g_autofree char *called_as = g_path_get_basename(argv[0]);
    bool as_pprof = g_str_has_suffix(called_as, "pprof");
    const char *name = as_pprof ? "pprof" : argc > 1 ? argv[1] : "help";
    char **words = argv + MIN(argc, as_pprof ? 1 : 2);

    if (g_str_equal(name, "--version")) {
        puts("hotheap " HOTHEAP_VERSION);
        return EXIT_SUCCESS;
    }
    if (g_str_equal(name, "--help") || g_str_equal(name, "-h"))
        name = "help";

    g_autoptr(GError) error = NULL;
    const Command *command = help_find_command(name, &error);
    if (!command) {
        command_warn("%s", error->message);
        return EXIT_USAGE;
    }
    return command_run(command, words);
}
