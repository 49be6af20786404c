// The kernel's functions, from /proc/kallsyms.
#pragma once

#include <stdint.h>

struct kernel_symbols;

// Empty where kernel.kptr_restrict hides the addresses.
struct kernel_symbols *kernel_symbols_read(void);
void kernel_symbols_free(struct kernel_symbols *symbols);

const char *kernel_symbols_find(const struct kernel_symbols *symbols, uint64_t address); // or NULL
