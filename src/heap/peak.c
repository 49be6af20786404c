#include "heap/peak.h"

#include "base/clock.h"
#include "base/text.h"
#include "heap/dump.h"

// Rewritten when the heap is an eighth larger, so it is never more than 11% short; threads that
// have yet to report can add 3%.
#define GROWTH_SHARE 8
// A peak that lags has its note brought up to date in these steps.
#define LAG_SHARE 50
// Writing may take this long, and a fiftieth of the run.
#define FREE_TIME (50 * HH_MILLISECOND)
#define RUN_PER_WRITING 50

static _Atomic uint64_t next_write, next_note; // live bytes
static _Atomic uint64_t affordable_at;
static uint64_t started, written_live, time_spent, longest_wait;

void hh_peak_start(uint64_t live) {
    started = hh_clock(CLOCK_MONOTONIC_COARSE);
    next_write = next_note = HH_MAX(HH_LEAST_PEAK, live + live / GROWTH_SHARE);
    affordable_at = written_live = time_spent = longest_wait = 0;
}

static bool affordable(void) {
    return hh_clock(CLOCK_MONOTONIC_COARSE) >= HH_LOAD(affordable_at);
}

uint64_t hh_peak_distance(uint64_t live) {
    uint64_t next = HH_LOAD(next_write);
    if (live >= next && !affordable())
        next = HH_LOAD(next_note);
    return next - HH_MIN(next, live);
}

static void note_lag(uint64_t live) {
    char text[64];
    hh_format(text, sizeof text, "the heap has since been %lu%% larger, %lu MiB",
              (live - written_live) * 100 / HH_MAX(written_live, 1), live / HH_MIB);
    hh_peak_amend(text);
    next_note = live + live / LAG_SHARE;
}

// One wait is excused, the longest: on a busy machine it is likely the scheduler's doing, and would
// hold the file back for a hundred times as long.
static uint64_t cost_of(uint64_t elapsed, uint64_t worked) {
    uint64_t waited = elapsed - HH_MIN(elapsed, worked);
    uint64_t excused = waited - HH_MIN(waited, longest_wait);
    longest_wait += excused;
    return elapsed - excused;
}

static void write_peak(uint64_t live) {
    uint64_t before = hh_clock(CLOCK_MONOTONIC), cpu_before = hh_clock(CLOCK_THREAD_CPUTIME_ID);
    hh_write_file(HH_FILE_HEAP_PEAK, "peak", hh_heap_write_live, true);
    uint64_t cost =
        cost_of(hh_clock(CLOCK_MONOTONIC) - before, hh_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_before);
    // The next write is expected to cost as much, and must fit in the budget too.
    uint64_t needed = (time_spent += cost) + cost;
    affordable_at = started + (needed - HH_MIN(needed, FREE_TIME)) * RUN_PER_WRITING;
    written_live = live;
    next_write = next_note = live + live / GROWTH_SHARE;
}

void hh_peak_update(uint64_t live) {
    if (hh_peak_distance(live))
        return;
    if (affordable()) {
        write_peak(live);
    } else {
        note_lag(live);
    }
}
