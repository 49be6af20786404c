// Machine code as text, for x86 in AT&T syntax and for aarch64.
#pragma once

#include "symbol/symbolizer.h"

struct instruction {
    uint64_t offset, address; // in the module's file, and as linked
    uint32_t size;
    char *text; // with the name of what it calls or jumps to
};

// The instructions of the function that holds `file_offset`, as an array of struct instruction
// that owns its texts, and that function's name. Otherwise NULL, and the reason.
GArray *disassemble(struct symbol_module *module, uint64_t file_offset, const char **symbol_name,
                    const char **problem);
