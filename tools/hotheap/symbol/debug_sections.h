// Prepares a file's DWARF sections for libdw.
#pragma once

#include "symbol/elf_file.h"

struct bytes {
    const uint8_t *start, *end;
};

// The sections that line tables are decoded from; empty where they are missing.
struct line_sections {
    struct bytes line, line_strings, strings;
};

// libdw would inflate every section with zlib, one after another. This hides those that say nothing
// about code addresses and decompresses the rest side by side, with libdeflate or zstd. Call it
// once, before dwarf_begin_elf.
void debug_sections_prepare(struct elf_file *file, struct line_sections *sections);
