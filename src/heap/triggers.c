#include "heap/triggers.h"

#include "base/clock.h"
#include "base/lock.h"
#include "base/settings.h"
#include "base/text.h"
#include "base/thread.h"
#include "heap/heap.h"
#include "heap/peak.h"
#include "heap/session.h"

// The default allocation interval passes many times a second, so its dumps are kept apart.
#define LEAST_DEFAULT_GAP (10 * HH_SECOND)
#define AGE_PER_DEFAULT_GAP 100
// A dump's cost grows with the heap, so the default in-use interval is at least this share of it.
#define HEAP_PER_DEFAULT_INUSE_INTERVAL 16
// Threads together hold back at most this share of the live bytes, or of the least peak.
#define UNREPORTED_SHARE 32
// Time alone can make a file due, so the triggers are looked at after this much traffic at most.
#define LONGEST_QUIET (8 * HH_MIB)

// The first thread is often the only one, so it has totals that need no atomic addition.
static _Alignas(HH_CACHE_LINE) struct { _Atomic uint64_t allocated, freed; } of_first, of_others;

// Held while deciding on a dump and writing it. A thread that finds it taken goes on.
static _Alignas(HH_CACHE_LINE) struct hh_lock deciding;
static _Atomic uint64_t allocated_at_dump, freed_at_dump, highest_at_dump;
static _Atomic uint64_t started, next_default_dump;
// No file can be due before the bytes allocated and freed add up to this.
static _Atomic uint64_t quiet_until;

// Two words, so that it travels in registers.
struct totals {
    uint64_t allocated, freed;
};

HH_INLINE uint64_t live_in(struct totals totals) {
    return totals.allocated - HH_MIN(totals.allocated, totals.freed);
}

void hh_triggers_start(void) {
    _Atomic uint64_t *counts[] = {&of_first.allocated, &of_first.freed,    &of_others.allocated,
                                  &of_others.freed,    &allocated_at_dump, &freed_at_dump,
                                  &highest_at_dump,    &next_default_dump, &quiet_until};
    for (size_t i = 0; i < HH_COUNT(counts); i++)
        *counts[i] = 0;
    started = hh_clock(CLOCK_MONOTONIC_COARSE);
    hh_peak_start(0);
}

static struct totals read_totals(void) {
    return (struct totals){HH_LOAD(of_first.allocated) + HH_LOAD(of_others.allocated),
                           HH_LOAD(of_first.freed) + HH_LOAD(of_others.freed)};
}

void hh_triggers_after_fork(void) {
    deciding = (struct hh_lock){0};
    quiet_until = 0;
    hh_peak_start(live_in(read_totals()));
}

uint64_t hh_heap_allocated_bytes(void) {
    return read_totals().allocated;
}

// Bytes until `value` has risen `interval` above `base`; 0 if it has.
static uint64_t distance(uint64_t value, uint64_t base, uint64_t interval) {
    uint64_t target;
    if (!interval || __builtin_add_overflow(base, interval, &target))
        return UINT64_MAX;
    return target - HH_MIN(target, value);
}

static uint64_t to_allocation_dump(struct totals totals) {
    uint64_t left =
        distance(totals.allocated, HH_LOAD(allocated_at_dump), hh_settings.allocation_interval);
    bool too_soon = !left && !hh_settings.allocation_interval_set &&
                    hh_clock(CLOCK_MONOTONIC_COARSE) < HH_LOAD(next_default_dump);
    return too_soon ? UINT64_MAX : left;
}

static uint64_t to_deallocation_dump(struct totals totals) {
    return distance(totals.freed, HH_LOAD(freed_at_dump), hh_settings.deallocation_interval);
}

// gperftools dumps when live bytes exceed the mark, not when they reach it.
static uint64_t to_inuse_dump(struct totals totals) {
    uint64_t highest = HH_LOAD(highest_at_dump), interval = hh_settings.inuse_interval;
    if (interval && !hh_settings.inuse_interval_set)
        interval = HH_MAX(interval, highest / HEAP_PER_DEFAULT_INUSE_INTERVAL);
    return distance(live_in(totals), highest + 1, interval);
}

static HH_NOINLINE void dump_if_due(struct totals totals) {
    char reason[96];
    size_t length = 0;
    if (!to_allocation_dump(totals)) {
        uint64_t now = hh_clock(CLOCK_MONOTONIC_COARSE);
        next_default_dump = now + HH_MAX(LEAST_DEFAULT_GAP, (now - started) / AGE_PER_DEFAULT_GAP);
        length = hh_format(reason, sizeof reason, "%lu MB allocated cumulatively, ",
                           totals.allocated >> 20);
    } else if (!to_deallocation_dump(totals)) {
        length =
            hh_format(reason, sizeof reason, "%lu MB freed cumulatively, ", totals.freed >> 20);
    } else if (to_inuse_dump(totals)) {
        return;
    }
    hh_format(reason + length, sizeof reason - length, "%lu MB currently in use",
              live_in(totals) >> 20);
    allocated_at_dump = totals.allocated;
    freed_at_dump = totals.freed;
    highest_at_dump = HH_MAX(highest_at_dump, live_in(totals));
    hh_heap_dump(reason);
}

static uint64_t to_next_file(struct totals totals) {
    uint64_t allocation = to_allocation_dump(totals), deallocation = to_deallocation_dump(totals);
    uint64_t inuse = to_inuse_dump(totals), peak = hh_peak_distance(live_in(totals));
    return HH_MIN(HH_MIN(allocation, deallocation), HH_MIN(inuse, peak));
}

// Writes the files that are due, and returns the traffic that may pass until the next look.
static HH_NOINLINE uint64_t look(struct totals totals) {
    uint64_t left = to_next_file(totals);
    if (!left && hh_session.running && hh_try_lock(&deciding)) {
        totals = read_totals();
        dump_if_due(totals);
        hh_peak_update(live_in(totals));
        left = to_next_file(totals);
        hh_unlock(&deciding);
    }
    left = HH_MIN(left, LONGEST_QUIET);
    HH_STORE(quiet_until, totals.allocated + totals.freed + left);
    return left;
}

void hh_triggers_report(struct hh_traffic *traffic) {
    if (traffic->of_first_thread) {
        HH_ADD_ALONE(of_first.allocated, traffic->allocated);
        HH_ADD_ALONE(of_first.freed, traffic->freed);
    } else {
        if (traffic->allocated)
            HH_ADD(of_others.allocated, traffic->allocated);
        if (traffic->freed)
            HH_ADD(of_others.freed, traffic->freed);
    }
    traffic->allocated = traffic->freed = 0;
    struct totals totals = read_totals();
    // Once the mark is passed, this wraps around.
    uint64_t left = HH_LOAD(quiet_until) - totals.allocated - totals.freed;
    if (HH_UNLIKELY(!left || left > LONGEST_QUIET))
        left = look(totals);
    struct hh_thread *newest = hh_first_thread();
    left = HH_MIN(left, HH_MAX(live_in(totals), HH_LEAST_PEAK) / UNREPORTED_SHARE);
    traffic->headroom = newest->index ? left / (newest->index + 1) : left;
}
