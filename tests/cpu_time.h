// Loops that use a known amount of their thread's CPU time.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

static inline int64_t nanoseconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

struct cpu_budget {
    int64_t end, next_look;
};

// Reading the CPU clock lets the scheduler end a turn before the tick. On a shared core, a thread
// that keeps reading it can so miss tick after tick, and its samples with them. CPU time passes no
// faster than real time, so the real clock can say when to look next.
static inline bool cpu_budget_lasts(struct cpu_budget *budget) {
    int64_t now = nanoseconds_on(CLOCK_MONOTONIC);
    if (now < budget->next_look)
        return true;
    int64_t left = budget->end - nanoseconds_on(CLOCK_THREAD_CPUTIME_ID);
    budget->next_look = now + left;
    return left > 0;
}

#define FOR_CPU_NANOSECONDS(amount)                                                                \
    for (struct cpu_budget budget = {nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) + (int64_t)(amount),  \
                                     0};                                                           \
         cpu_budget_lasts(&budget);)
#define FOR_CPU_MILLISECONDS(amount) FOR_CPU_NANOSECONDS ((amount)*INT64_C(1000000))
