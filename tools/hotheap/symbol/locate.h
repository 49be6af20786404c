// Finds a module's file and its debug information, and makes sure that they are the right ones.
#pragma once

#include "symbol/elf_file.h"
#include "symbol/symbolizer.h"

// What a profile says of a module.
struct wanted_module {
    const char *path;
    const char *build_id;  // or NULL
    uint64_t offset, size; // of an executable mapping; the size is 0 if unknown
    bool is_program;
    GArray *call_sites; // uint64_t offsets that stacks return to, less 1; or NULL
};

// The file that held the module's code or, failing that, a debug file that can stand in for it.
// Returns NULL if there is neither. A file that was refused is described in `problem`, to be freed.
struct elf_file *locate_module(const struct symbol_options *options,
                               const struct wanted_module *wanted, char **problem);

// The separate debug file of `code`, which was mapped from `mapped_path`; or NULL.
struct elf_file *locate_debug_file(const struct symbol_options *options,
                                   const struct elf_file *code, const char *mapped_path);

// The file into which dwz moved what `debug` shares with other files; or NULL.
struct elf_file *locate_shared_debug_file(const struct symbol_options *options,
                                          const struct elf_file *debug);
