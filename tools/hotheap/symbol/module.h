// A module with its files, symbols and DWARF, which are loaded when first needed.
#pragma once

#include "symbol/debug_sections.h"
#include "symbol/locate.h"
#include "symbol/symbol_table.h"

enum { MAX_MODULE_READERS = 4 };

enum symbol_lack { LACKS_NOTHING, LACKS_FILE, LACKS_SYMBOLS };

struct symbol_module {
    const struct symbol_options *options;
    struct wanted_module wanted; // its strings are interned
    bool loaded;
    enum symbol_lack lack;
    char *problem;                                // a file that was refused and why, or NULL
    struct elf_file *code, *debug, *shared_debug; // any may be NULL
    struct symbol_table *symbols;                 // there whenever `code` is
    struct ranges *unwind_entries;                // NULL until an address lacks a symbol
    struct line_sections line_sections;
    struct debug_info *readers[MAX_MODULE_READERS]; // NULL without DWARF
    unsigned reader_count;
    GHashTable *answers; // of symbol_module_frames, by offset
};

struct symbol_module *symbol_module_new(const struct symbol_options *options,
                                        const struct wanted_module *wanted);
void symbol_module_free(struct symbol_module *module);

// Loads the module, if that has not been done, for look-ups on up to `readers` threads.
void symbol_module_load(struct symbol_module *module, unsigned readers);

// Appends the frames of an offset in a loaded module, without `name`; files are interned or NULL.
// The last one's system name is NULL if nothing covers the offset. One thread to a `reader`.
void symbol_module_look_up(struct symbol_module *module, unsigned reader, uint64_t file_offset,
                           GArray *frames);

// The function that holds an offset in a loaded module. Where no symbol covers it, the bounds are
// from the unwind tables and the name is NULL.
bool symbol_module_function(struct symbol_module *module, uint64_t file_offset,
                            struct symbol *function);

// For an offset without a symbol, `libz.so.1+0x3f10`: where its function starts or, if that is
// unknown, the offset itself. To be freed.
char *symbol_module_offset_name(struct symbol_module *module, uint64_t file_offset);
