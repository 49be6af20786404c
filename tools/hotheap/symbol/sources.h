// Finds and reads the source files that debug information names.
#pragma once

#include "symbol/symbolizer.h"

struct source_file {
    char *text;
    char **lines;
    uint32_t line_count;
    bool newer_than_code;
};

// A file is looked for in each of `directories` by ever shorter tails of its path, then under
// `sysroot`, where it was compiled, and on debuginfod. Both may be NULL, and are not copied.
struct sources *sources_new(char *const *directories, const char *sysroot);
void sources_free(struct sources *sources);

// A file that was compiled into `module`, which may be NULL; or NULL. `sources` owns it.
const struct source_file *sources_find(struct sources *sources, const char *path,
                                       const struct symbol_module *module);

// A line, counted from 1, with its tabs expanded; to be freed. "" if there is no such line or file.
char *source_file_line(const struct source_file *file, uint32_t line);
