// What the programs here share. Each prints facts, one a line, for the tests to compare.
#pragma once

#include "cpu_time.h"
#include "scenario.h"

#include <stdint.h>

#define NAMED __attribute__((noinline, unused)) static
#define FACT(expression) printf("%s = %lld\n", #expression, (long long)(expression))
#define MIB ((size_t)1 << 20)

static inline int64_t milliseconds_on(clockid_t clock) {
    return nanoseconds_on(clock) / 1000000;
}

// Uses this much of the thread's CPU time.
NAMED void spin(int milliseconds) {
    FOR_CPU_MILLISECONDS (milliseconds)
        for (volatile int i = 0; i < 50000; i++)
            continue;
}

// Whether `pc` lies early in a function.
#define IS_IN(function, pc) ((uintptr_t)(pc) - (uintptr_t)(function) < 160)
