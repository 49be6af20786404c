#pragma once

#include "stacks/truth.h"

#define CASE(name) void name(void);
#include "stacks/cases.def"
#undef CASE

// The directory of this program, where the plug-ins are too.
extern const char *program_directory;

void call_without_tables(void (*function)(void));
