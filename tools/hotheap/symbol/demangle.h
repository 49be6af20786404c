// Readable names for C++ and Rust symbols.
#pragma once

#include <stdbool.h>

// The name to show for a linker symbol, to be freed with g_free. Unless `full`, it has no template
// arguments, parameters, hash or clone suffix, so that the instances of a function add up.
char *demangle_symbol(const char *symbol, bool full);
