// The code that samples fall in: its modules, and one site for each instruction that was seen.
#pragma once

#include <glib.h>
#include <hotheap/collector.h>

#include "record/image.h"

// How to find the caller of a site. The unwinder fills it in on first use.
struct unwind_rule {
    bool known, is_signal_frame;
    void *state; // libunwind's; NULL if the tables say nothing
};

struct site {
    struct hotheap_frame frame;
    const struct image *image; // NULL outside ELF files
    struct unwind_rule rule;
};

// An executable mapping of a process.
struct mapping {
    uint64_t start, limit, offset, inode, inode_generation;
    const char *path;
    bool is_program;
};

struct code;
struct code_file;

struct code *code_new(void);
void code_free(struct code *code);

// The file behind a mapping, shared by all processes; NULL for anonymous memory.
struct code_file *code_file(struct code *code, const struct mapping *mapping);

// The site at an offset in a file, which is read through `pid` on first use. NULL if what is
// mapped is not ELF, and so holds generated code.
struct site *code_file_site(struct code *code, struct code_file *file, pid_t pid, uint64_t offset,
                            uint64_t address);

struct site *code_kernel_site(struct code *code, uint64_t address);

// Stands in for the stack of a sample that has none.
struct site *code_stackless_site(struct code *code);

// For code without a file: a new module, and a new site in it, named by its address for now.
const struct hotheap_module *code_add_module(struct code *code, const char *path);
struct site *code_add_site(struct code *code, const struct hotheap_module *module,
                           uint64_t address);
void code_name_site(struct code *code, struct site *site, const char *name);

// A table of sites, by frame.offset.
GHashTable *site_table_new(void);
void site_table_add(GHashTable *table, struct site *site);
struct site *site_table_find(GHashTable *table, uint64_t offset);
