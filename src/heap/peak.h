// Keeps PREFIX.peak near the highest live total, within a budget of time.
#pragma once

#include "base/compiler.h"

#define HH_LEAST_PEAK (16 * HH_MIB)

// A forked child passes what it inherited, which is its parent's peak and not its own.
void hh_peak_start(uint64_t live);

// Bytes that the heap must grow before hh_peak_update has work; 0 if it has now.
uint64_t hh_peak_distance(uint64_t live);
// One thread at a time.
void hh_peak_update(uint64_t live);
