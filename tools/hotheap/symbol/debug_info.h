// Finds the inlined calls, files and lines of addresses in a module's DWARF.
//
// Nothing is read until an address needs it, and nothing twice: first the ranges of the units, then
// the functions of one unit, then the calls inlined directly into one function, and so on down.
#pragma once

#include "symbol/debug_sections.h"
#include "symbol/symbolizer.h"

// Takes files that debug_sections_prepare has seen; `shared` is dwz's or NULL. Returns NULL if the
// DWARF is unreadable. Several of these over the same files may be used on a thread each.
struct debug_info *debug_info_new(const struct elf_file *file, const struct elf_file *shared,
                                  const struct line_sections *sections);
void debug_info_free(struct debug_info *info);

// Appends at least one struct symbol_frame, innermost first, without `name`. The system name of the
// outermost is `symbol` unless that is NULL; it is NULL if neither source has one.
void debug_info_frames(struct debug_info *info, uint64_t address, const char *symbol,
                       GArray *frames);
