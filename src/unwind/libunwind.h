// The other way to take a stack. libunwind is loaded only on request, and privately, because it
// exports symbols that would displace the compiler's own unwinder.
#pragma once

#include "base/compiler.h"

// Room that hh_libunwind_backtrace needs for the frames inside the one that is asked for.
#define HH_LIBUNWIND_SLACK 32

// Tries once, and says so if it fails. Calls the loader, and through it malloc.
void hh_libunwind_load(void);
bool hh_libunwind_loaded(void);

// Fills `pcs`, and returns the place of `innermost` in it, with the frames from there in `count`.
uintptr_t *hh_libunwind_backtrace(uintptr_t innermost, uintptr_t *pcs, unsigned capacity,
                                  unsigned *count);
