// The line table of one compilation unit, DWARF 2 to 5.
//
// libdw sorts all of a unit's rows into one list. That takes most of the time of a look-up, and
// mixes the rows of functions that the linker dropped, which start at 0, with those of real code.
#pragma once

#include "symbol/debug_sections.h"

// A damaged table gives what could be read. Only code that starts inside `code` is kept.
// `directory` is the unit's, or NULL.
struct line_table *line_table_new(const struct line_sections *sections, uint64_t offset,
                                  const char *directory, const struct ranges *code);
void line_table_free(struct line_table *table);

bool line_table_find(const struct line_table *table, uint64_t address, uint32_t *file,
                     uint32_t *line);

// The interned path of a file number, or NULL.
const char *line_table_file(struct line_table *table, uint64_t file);
