// Readable names for C++ and Rust symbols.
#pragma once

#include <stdbool.h>

// The name to show for a linker symbol, to be freed with g_free. It has no suffix such as `.cold`,
// so that the pieces of a function add up; unless `full`, no template arguments or parameters
// either. A C++ name that is already demangled is shortened in the same way.
char *demangle_symbol(const char *symbol, bool full);
