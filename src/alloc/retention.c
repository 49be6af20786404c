#include "alloc/retention.h"

#include "alloc/huge.h"
#include "alloc/tuning.h"
#include "base/clock.h"

// May stay, with half of what is in use. So a program that frees everything and then idles keeps no
// more than this.
#define RETAINED (40 * HH_MIB)
// After a heap has shrunk by much more than that, keeping it would save few of the next faults.
#define RETAINED_AFTER_COLLAPSE (8 * HH_MIB)
// Regret adds at most this multiple of what is in use.
#define REGRET_PER_USED 4
// Much more than 1, or learning to keep a heap would cost faulting it in once more.
#define REGRET_PER_MISTAKE 16
// What nobody has needed throughout such a period goes back, or a long run would keep the memory of
// its worst moment.
#define IDLE_PERIOD (5 * HH_SECOND)

// Both halve each second.
static size_t regret, recently_purged;
static uint64_t faded_at;
static size_t shed_since_growth;
static uint64_t period_end;
static size_t least_dirty; // in this period

static void fade(void) {
    uint64_t second = hh_clock(CLOCK_MONOTONIC_COARSE) / HH_SECOND;
    uint64_t halvings = HH_MIN(second - faded_at, 63);
    regret >>= halvings;
    recently_purged >>= halvings;
    faded_at = second;
}

void hh_retention_purged(size_t bytes) {
    recently_purged += bytes;
}

void hh_retention_grew(size_t fresh) {
    fade();
    shed_since_growth = 0;
    size_t again = HH_MIN(fresh, recently_purged);
    recently_purged -= again;
    regret += REGRET_PER_MISTAKE * again;
}

static size_t above(size_t value, size_t allowed) {
    return value - HH_MIN(value, allowed);
}

void hh_retention_took(size_t dirty) {
    least_dirty = HH_MIN(least_dirty, dirty);
}

static size_t unneeded(size_t dirty) {
    uint64_t now = hh_clock(CLOCK_MONOTONIC_COARSE);
    if (now < period_end)
        return 0;
    // A purge may take up to a huge page more than it is asked to.
    size_t idle = above(HH_MIN(least_dirty, dirty), HH_HUGE_PAGE);
    period_end = now + IDLE_PERIOD;
    least_dirty = dirty - idle;
    return idle;
}

static size_t over_allowance(size_t used, size_t dirty) {
    bool collapsed = shed_since_growth > RETAINED + regret;
    size_t allowed = (collapsed ? RETAINED_AFTER_COLLAPSE : RETAINED) + used / 2;
    if (dirty <= allowed)
        return 0;
    fade();
    size_t surplus = above(dirty, allowed + HH_MIN(regret, REGRET_PER_USED * used));
    // A little more, so that the next page that is freed does not call the kernel again.
    surplus += surplus ? HH_HUGE_PAGE : 0;
    shed_since_growth += surplus;
    return surplus;
}

size_t hh_surplus_at_rest(size_t used, size_t dirty) {
    enum hh_retention retention = HH_LOAD(hh_tuning.retention);
    if (retention != HH_RETAIN_SOME)
        return retention == HH_RETAIN_NONE ? dirty : 0;
    size_t surplus = over_allowance(used, dirty);
    return surplus ? surplus : unneeded(dirty);
}

size_t hh_surplus_on_growth(size_t used, size_t dirty, size_t fresh) {
    hh_retention_grew(fresh);
    size_t allowed =
        HH_LOAD(hh_tuning.retention) == HH_RETAIN_ALL ? SIZE_MAX : HH_HUGE_PAGE + regret;
    size_t limit = HH_LOAD(hh_tuning.heap_limit);
    return HH_MIN(fresh, above(dirty, limit ? HH_MIN(allowed, above(limit, used)) : allowed));
}
