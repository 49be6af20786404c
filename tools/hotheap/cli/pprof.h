// `hotheap pprof`: Perl pprof's command line and prompt, translated onto our views.
#pragma once

#include "cli/input.h"
#include "view/graph.h"
#include "view/pprof_text.h"

// One report. Strings are borrowed.
struct pprof_request {
    const char *mode; // the name of an output option, such as "text" or "pdf"
    const char
        *subject;      // for list and disasm, the functions; for callgrind and raw, a file or NULL
    const char *value; // a column, which only heap profiles heed
    char *focus, *ignore;
    enum grouping grouping;
    bool drop_negative, with_stacks;
    bool is_interactive; // viewers are then left running
    struct pprof_layout layout;
    struct callgraph_limits limits;
};

// `arguments` are PROGRAM and the profiles. What does not change from one report to the next, such
// as --base, is taken from input_settings.
bool pprof_report(const struct pprof_request *request, char **arguments, GError **error);

// Reads commands from standard input, which vary `request`.
bool pprof_prompt(const struct pprof_request *request, char **arguments, GError **error);

// A new empty file, which the caller removes.
char *pprof_temporary_file(const char *extension, GError **error);
