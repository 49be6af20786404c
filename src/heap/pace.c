#include "heap/pace.h"

#include "base/clock.h"
#include "heap/rows.h"
#include "heap/samples.h"

// Each sample is charged a span of time, and the profiler runs into debt when they come faster
// than that. Each step of debt doubles the interval. Level 0 is exact.
#define NARROWEST_INTERVAL 128
#define TOP_LEVEL 13
#define EXACT_CHARGE (100 * HH_MICROSECOND)
#define DEBT_PER_LEVEL (8 * HH_MILLISECOND)
#define MOST_DEBT ((TOP_LEVEL + 1) * DEBT_PER_LEVEL)
// Quiet time saved up, so that a short burst stays exact.
#define MOST_CREDIT (200 * HH_MILLISECOND)

// Tables past this size raise the level too, by one for each step.
#define FREE_TABLE_BYTES (3 * HH_MIB)
#define TABLE_BYTES_PER_LEVEL (256 * HH_KIB)

_Static_assert(NARROWEST_INTERVAL << (TOP_LEVEL - 1) == HH_WIDEST_INTERVAL, "levels end there");

_Atomic uint64_t hh_early_samples;
// Threads may overwrite each other's charges, which only makes the pace a little generous.
static _Atomic uint64_t paid_until;
static _Atomic unsigned table_level;

void hh_pace_start(void) {
    HH_STORE(paid_until, 0);
    HH_STORE(hh_early_samples, 0);
    HH_STORE(table_level, 0);
}

static bool still_early(void) {
    return HH_LOAD(hh_early_samples) < HH_FIRST_ALLOCATIONS;
}

static void measure_tables(void) {
    size_t bytes = hh_stack_table_bytes() + hh_rows_bytes() + hh_samples_bytes();
    HH_STORE(table_level, (bytes - HH_MIN(bytes, FREE_TABLE_BYTES)) / TABLE_BYTES_PER_LEVEL);
}

static uint64_t level_at(uint64_t now, uint64_t paid) {
    return paid > now ? (paid - now - 1) / DEBT_PER_LEVEL + 1 : 0;
}

static uint64_t interval_of(uint64_t level) {
    level = HH_MIN(HH_MAX(level, HH_LOAD(table_level)), TOP_LEVEL);
    return level ? (uint64_t)NARROWEST_INTERVAL << (level - 1) : HH_SAMPLE_EXACT;
}

// Ahead by the credit, so that no time since boot is too early for the sums below.
static uint64_t coarse_now(void) {
    return hh_clock(CLOCK_MONOTONIC_COARSE) + MOST_CREDIT;
}

uint64_t hh_pace_interval(void) {
    return still_early() ? HH_SAMPLE_EXACT
                         : interval_of(level_at(coarse_now(), HH_LOAD(paid_until)));
}

uint64_t hh_pace_charge(void) {
    if (still_early())
        return HH_SAMPLE_EXACT;
    uint64_t now = coarse_now(), paid = HH_LOAD(paid_until);
    // At the highest rates the debt stays at its cap, and the shared line is only read.
    if (paid >= now + MOST_DEBT)
        return HH_WIDEST_INTERVAL;
    // Thinned samples cost more, as they find the caches cold.
    uint64_t level = level_at(now, paid);
    HH_STORE(paid_until, HH_MAX(paid, now - MOST_CREDIT) + EXACT_CHARGE * (1 + level));
    measure_tables();
    return interval_of(level);
}
