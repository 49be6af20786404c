// The arithmetic of sampling, without libm. Sample points fall on the stream of allocated bytes as
// a Poisson process; a block is sampled if one falls in it. docs/sampling.md has the theory.
#pragma once

#include "base/compiler.h"

#include <string.h>

#define HH_LN2 0.6931471805599453

// An exponential variate of mean 1, from 64 random bits: -ln(u), to within 1e-9.
HH_INLINE double hh_exponential(uint64_t random) {
    // Split u = 2^-k * m with m in [1, 2); then ln(m / sqrt 2) = 2 atanh(s), and |s| < 0.172.
    const double root2 = 1.4142135623730951;
    unsigned k = (unsigned)__builtin_clzll(random | 1) + 1;
    uint64_t bits = (random << (k - 1) << 1 >> 12) | UINT64_C(0x3ff0000000000000);
    double m;
    memcpy(&m, &bits, sizeof m);
    double s = (m - root2) / (m + root2), t = s * s;
    double series = (2 + t * (2. / 3)) + t * t * ((2. / 5 + t * (2. / 7)) + t * t * (2. / 9));
    return (k - 0.5) * HH_LN2 - s * series;
}

// 1 / (1 - e^-x): the weight of a block that is x mean intervals long, to within 1e-7 of itself.
HH_INLINE double hh_sample_weight(double x) {
    if (x > 17)
        return 1;
    // The series converges fast up to 1. Beyond that, use w(2x) = w(x)^2 / (2 w(x) - 1).
    unsigned doublings = 0;
    for (; x > 1; doublings++)
        x /= 2;
    double t = x * x;
    double weight =
        1 / x + 0.5 + x * ((1. / 12 - t * (1. / 720)) + t * t * (1. / 30240 - t * (1. / 1209600)));
    while (doublings--)
        weight = weight * weight / (2 * weight - 1);
    return weight;
}
