// Turns addresses into function names, files and lines, with inlined calls.
//
// A symbolizer remembers every module and address that it has seen, so use one for a whole series
// of dumps. It is for one thread at a time. All that it returns lives as long as it does.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct module;
struct catalog;
struct profile;
struct symbolizer;
struct symbol_module;

struct symbol_options {
    const char *binary;       // the program, where it has moved or the one that ran was stripped
    const char *sysroot;      // holds a copy of the profiled machine's files
    char **debug_directories; // NULL-terminated; searched by build id and by file name
    bool full_names;          // symbol_frame names keep template arguments and parameters
};

struct symbol_frame {
    const char *name;        // demangled; `libz.so.1+0x3f10` for a function without a symbol
    const char *system_name; // as the linker knows it; "" where no symbol covers the address
    const char *file;        // "" if unknown
    uint32_t line;           // 0 if unknown
    uint32_t start_line;     // where the function is declared; 0 if unknown
};

// Copies the options. NULL gives the defaults.
struct symbolizer *symbolizer_new(const struct symbol_options *options);
void symbolizer_free(struct symbolizer *symbolizer);

// Gives frames to every location of the profile's catalog that has none, and full and short names
// to every function. A module that is missing or was rebuilt adds a note to the profile. Fails only
// when `binary` cannot be read. The profile may outlive the symbolizer.
bool symbolizer_resolve(struct symbolizer *symbolizer, struct profile *profile, GError **error);

// The last step of that alone: readable names for the functions from `first` on.
void symbolizer_demangle(struct catalog *catalog, uint32_t first);

// The module that was mapped from `path`, or "[vdso]". `build_id` is hex, or NULL or "" when it is
// not known. Never NULL: a module whose file cannot be found names addresses by their offsets.
struct symbol_module *symbolizer_module(struct symbolizer *symbolizer, const char *path,
                                        const char *build_id);

// The same for a module of a catalog.
struct symbol_module *symbolizer_catalog_module(struct symbolizer *symbolizer,
                                                const struct module *mapped);

// The frames of the instruction at `file_offset` (address - mapping start + mapping offset; take 1
// from a return address), innermost inlined call first. Returns their number, at least 1.
size_t symbol_module_frames(struct symbol_module *module, uint64_t file_offset,
                            const struct symbol_frame **frames);
