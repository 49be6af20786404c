#pragma once

#include "base/compiler.h"

// Each prints one line and aborts. No lock of the allocator may be held: a handler may allocate.
HH_COLD _Noreturn void hh_double_free(const void *block);
HH_COLD _Noreturn void hh_invalid_pointer(const void *pointer);
