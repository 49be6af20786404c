// What list and disasm share.
#pragma once

#include "analyze/listing.h"
#include "cli/input.h"

extern const OptionGroup source_options;   // --source-dir
extern const OptionGroup annotate_options; // --context

// Where the options say that source files are. Free it with sources_free.
struct sources *annotate_sources(void);

// Runs `[REGEX] [BINARY] PROFILE...`, printing a listing of each function that matches.
int annotate_run(char **arguments, listing_maker *make_listing, GError **error);
