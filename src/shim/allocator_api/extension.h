// gperftools' MallocExtension: what its C calls, its C++ class and the variables share.
#pragma once

#include "base/compiler.h"

#include <hotheap/compat/gperftools/malloc_extension_c.h>

// Passes hh_settings' limits and release policy on to the allocator.
void hh_apply_tuning(void);

// Calls `line` for each line of the table of statistics, without its newline.
void hh_describe_heap(bool each_class, void (*line)(const char *text, void *context),
                      void *context);
