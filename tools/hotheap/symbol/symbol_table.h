// The functions that a module's ELF symbol tables name, and its PLT stubs.
#pragma once

#include "symbol/elf_file.h"

struct symbol {
    const char *name;
    uint64_t start, end;
};

// `debug` may be NULL. Both files must outlive the table.
struct symbol_table *symbol_table_new(const struct elf_file *code, const struct elf_file *debug);
void symbol_table_free(struct symbol_table *table);

// The symbol that covers `address`. Of several aliases, gives the one that programmers write.
bool symbol_table_find(const struct symbol_table *table, uint64_t address, struct symbol *symbol);

// The function whose address the loader stores at `address`, or NULL.
const char *symbol_table_slot(const struct symbol_table *table, uint64_t address);
