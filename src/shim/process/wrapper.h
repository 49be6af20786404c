#pragma once

#include "base/compiler.h"

// Hides libc's function of this name. Weak, so that a program that links the archive may have its
// own, as it may with libc.
#define HH_WRAPPER HH_EXPORT __attribute__((weak))

// Reads the settings and starts what they ask for. It has run before main; a call from an earlier
// constructor makes it run sooner.
void hh_start(void);

void hh_watch_fork(void);
void hh_watch_exit(void);
// In a forked child.
void hh_forget_thread_starts(void);

// False in libhotheap_cpu.so.
extern HH_HIDDEN const bool hh_has_allocator;
