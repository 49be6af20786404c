// Which of our pages are in memory. Signal-safe, takes no lock and keeps errno.
#pragma once

#include "base/compiler.h"

// `start` is that of a page. All of the range counts when the kernel will not say.
size_t hh_resident_bytes(const void *start, size_t size);
// Whether it did say, at the last call.
bool hh_residency_is_known(void);
