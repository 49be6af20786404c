// The functions that a file's .eh_frame describes. Stripping leaves that section, so it gives the
// bounds of functions that have lost their symbols.
#pragma once

#include "symbol/elf_file.h"

// The addresses of each function, sorted. An item is the offset of its entry in the section.
struct ranges unwind_entries_read(const struct elf_file *file);
