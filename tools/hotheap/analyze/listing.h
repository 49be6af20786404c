// A function's source or machine code, with the values of its annotation beside it.
#pragma once

#include "analyze/annotation.h"
#include "symbol/sources.h"

enum listing_kind {
    LISTING_HEADING,     // the text is a source file's path, or the symbol that holds the code
    LISTING_NOTE,        // the text says why something is missing
    LISTING_GAP,         // lines or instructions are left out here
    LISTING_SOURCE,      // `line` is set; the text is "" if the file was not found
    LISTING_INSTRUCTION, // `address` is set, as in the file and as objdump shows it
};

struct listing_row {
    enum listing_kind kind;
    char *text; // never NULL; tabs are expanded, but it needs escaping like any name
    uint32_t line;
    uint64_t address;
    struct amount flat, cum;
};

struct listing_context {
    const struct catalog *catalog;
    struct symbolizer *symbolizer;
    struct sources *sources; // NULL to read no source file, and give only lines that have values
    bool full_names;         // as in the symbolizer's options and the annotation
    uint32_t margin;         // source lines to keep around those that have values
};

// Returns an array of struct listing_row that owns its texts.
typedef GArray *listing_maker(const struct annotation *annotation,
                              const struct listing_context *context);

listing_maker listing_source;

// Before the instructions of each source line is a LISTING_SOURCE row without values, whose text
// starts with its file's name and number and whose `line` is 0.
listing_maker listing_instructions;
