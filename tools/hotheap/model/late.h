// For the libraries that few commands need, and whose loading would slow every start of the tool.
#pragma once

#include <dlfcn.h>

// NULL if it cannot be loaded, and dlerror says why. It stays loaded.
static inline void *late_load(const char *soname) {
    return dlopen(soname, RTLD_NOW | RTLD_LOCAL);
}

// A function of such a library, with the type that its header gives it.
#define LATE(library, name) ((typeof(name) *)dlsym(library, #name))
