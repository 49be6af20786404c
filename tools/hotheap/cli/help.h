// The help texts. Manual pages and shell completions are made from them, so they keep to the
// layout that help2man reads.
#pragma once

#include "cli/command.h"

void help_print_command(const Command *command);

// The command called `name`. If there is none, the error suggests the nearest.
const Command *help_find_command(const char *name, GError **error);

extern const Command help_command;
