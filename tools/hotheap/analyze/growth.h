// Decides whether a series of live values is a leak.
#pragma once

#include "analyze/leaks.h"

// Whether the first `count` points of a trend keep rising: not one step, a curve that levels off,
// a sawtooth or sampling noise.
bool growth_is_leak(const struct trend *trend, uint32_t count);
