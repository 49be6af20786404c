#include "cli/annotate.h"
#include "cli/show_options.h"

static int run_disasm(char **arguments, GError **error) {
    return annotate_run(arguments, listing_instructions, error);
}

const Command disasm_command = {
    .name = "disasm",
    .arguments = "REGEX [BINARY] PROFILE...",
    .summary = "Show the machine code of functions, with the value of each instruction",
    .description = "Source lines and the targets of calls are shown too. For an inlined function,\n"
                   "it shows the instructions that came from it in each of its hosts.\n",
    .examples = "hotheap disasm '^checksum$' app.prof\n"
                "hotheap disasm -n 1 app.prof\n",
    .options = OPTION_GROUPS(&value_options, &limit_options, &base_options, &annotate_options,
                             &source_options, &filter_options, &symbol_options),
    .run = run_disasm,
};
