// Names the functions in DWARF as a symbol table would.
#pragma once

#include <elfutils/libdw.h>

struct die_names *die_names_new(void);
void die_names_free(struct die_names *names);

// The mangled name of a function or an inlined call. gcc gives none to C++ functions with internal
// linkage; those get their plain name, after the namespaces and classes around them. May be NULL.
const char *die_names_get(struct die_names *names, Dwarf_Die *die);
