#pragma once

#include "base/compiler.h"

#include <time.h>

#define HH_MICROSECOND UINT64_C(1000)
#define HH_MILLISECOND UINT64_C(1000000)
#define HH_SECOND UINT64_C(1000000000)

// Nanoseconds. Signal-safe.
HH_INLINE uint64_t hh_clock(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * HH_SECOND + (uint64_t)now.tv_nsec;
}

HH_INLINE struct timespec hh_timespec(uint64_t nanoseconds) {
    return (struct timespec){(time_t)(nanoseconds / HH_SECOND), (long)(nanoseconds % HH_SECOND)};
}
