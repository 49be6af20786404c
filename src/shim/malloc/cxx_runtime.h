// What operator new needs of whichever C++ runtime the program has, however it was loaded.
#pragma once

#include "base/compiler.h"

// The runtime's own definition of a symbol, or NULL.
HH_COLD void *hh_cxx_symbol(const char *name);

// False if there is none. The handler may throw.
HH_COLD bool hh_call_new_handler(void);
HH_COLD _Noreturn void hh_throw_bad_alloc(void);
