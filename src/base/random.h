// A small generator (SplitMix64) for sampling. Any state is valid.
#pragma once

#include "base/compiler.h"

HH_INLINE uint64_t hh_random(uint64_t *state) {
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

// Differs for each call and each process. Signal-safe.
uint64_t hh_random_seed(void);
