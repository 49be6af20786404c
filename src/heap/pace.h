// How thinly `auto` samples. It is as exact as a budget of time and a bound on the tables allow.
#pragma once

#include "base/compiler.h"

// Recorded one by one, with their lifetimes, however fast they come.
#define HH_FIRST_ALLOCATIONS 10000
#define HH_WIDEST_INTERVAL (512 * HH_KIB)

extern HH_HIDDEN _Atomic uint64_t hh_early_samples;

void hh_pace_start(void);

// Counts a sample. True for the first HH_FIRST_ALLOCATIONS.
HH_INLINE bool hh_pace_is_early(void) {
    return HH_LOAD(hh_early_samples) < HH_FIRST_ALLOCATIONS &&
           HH_ADD(hh_early_samples, 1) < HH_FIRST_ALLOCATIONS;
}

// Charges a sample to the budget, and returns the mean interval for the next gap, or
// HH_SAMPLE_EXACT. It depends on the past alone, which keeps the estimates unbiased.
uint64_t hh_pace_charge(void);
// The same without the charge.
uint64_t hh_pace_interval(void);
