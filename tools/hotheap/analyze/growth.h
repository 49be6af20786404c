// Decides whether a series of live values is a leak.
#pragma once

#include "analyze/leaks.h"

// Falls in this first part of a series are start-up bursts.
enum { GROWTH_START_UP_DIVISOR = 8 };

// Whether the first `count` points of a trend keep rising: not one step, a curve that levels off,
// a sawtooth or sampling noise. `grain` is what one sample stands for late in the series.
bool growth_is_leak(const struct trend *trend, uint32_t count, double grain);
