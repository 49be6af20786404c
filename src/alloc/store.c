#include "alloc/store.h"

#include "alloc/filling.h"
#include "alloc/guard.h"
#include "alloc/retention.h"
#include "alloc/tuning.h"
#include "base/memory.h"

#include <string.h>

// Filled pages in all before the heap counts as big and grows by huge pages.
#define BIG_HEAP (2 * HH_MIB)
// Any kind of page may be cut from a huge one, also one that stays mostly untouched. So the next
// must be earned by this much in filled pages.
#define FILLED_PER_HUGE_PAGE (HH_HUGE_PAGE / 4 * 3)
// A longer run would leave too much of a huge page over, if each began one.
#define LONGEST_IN_HUGE_PAGE (HH_HUGE_PAGE / 4)
#define HUGE_SLICES (HH_HUGE_PAGE / HH_SLICE)

struct hh_lock hh_store_lock;

// In bytes. Written under the lock.
static _Atomic size_t used, dirty, growth;
static size_t grown_to_fill, filled_since_huge_page;

static size_t claim(struct hh_run run, size_t bytes) {
    size_t was_dirty = hh_run_claim(run, bytes / HH_SLICE) * HH_SLICE;
    HH_ADD_ALONE(dirty, -was_dirty);
    hh_retention_took(HH_LOAD(dirty));
    return was_dirty;
}

static void release(struct hh_run run, size_t bytes, bool is_dirty) {
    hh_run_release(run, bytes / HH_SLICE, is_dirty);
    HH_ADD_ALONE(dirty, is_dirty ? bytes : 0);
}

// Called with the lock held, but drops it for the kernel's work.
static size_t purge(size_t bytes) {
    size_t purged = 0;
    while (purged < bytes) {
        size_t slices = (bytes - purged - 1) / HH_SLICE + 1;
        struct hh_run run = hh_regions_last_dirty(&slices);
        if (!run.start)
            break;
        purged += claim(run, slices * HH_SLICE);
        hh_leave(&hh_store_lock);
        if (run.region->huge_pages_offered)
            hh_huge_withdraw(run.start, slices * HH_SLICE);
        hh_clear(run.start, slices * HH_SLICE);
        hh_enter(&hh_store_lock);
        release(run, slices * HH_SLICE, false);
    }
    return purged;
}

static void purge_surplus(void) {
    hh_retention_purged(purge(hh_surplus_at_rest(HH_LOAD(used), HH_LOAD(dirty))));
}

static void purge_for_growth(size_t fresh) {
    hh_retention_purged(purge(hh_surplus_on_growth(HH_LOAD(used), HH_LOAD(dirty), fresh)));
}

static bool within_limit(size_t more) {
    size_t limit = HH_LOAD(hh_tuning.heap_limit);
    return !limit || (more <= limit && HH_LOAD(used) <= limit - more);
}

static struct hh_run find_free(size_t bytes, size_t step) {
    struct hh_run run = hh_regions_find(HH_FREE, bytes / HH_SLICE, step);
    if (!run.start && hh_region_add(bytes / HH_SLICE))
        run = hh_regions_find(HH_FREE, bytes / HH_SLICE, step);
    return run;
}

// Backs a huge page, of which `spare` is the free part. Drops the lock for the kernel's work.
static void populate(char *huge_page, struct hh_run spare, size_t spare_bytes) {
    size_t fresh = spare_bytes - claim(spare, spare_bytes);
    hh_leave(&hh_store_lock);
    hh_huge_populate(huge_page);
    hh_enter(&hh_store_lock);
    release(spare, spare_bytes, true);
    HH_ADD_ALONE(growth, fresh);
    hh_retention_grew(fresh);
}

static bool huge_pages_pay(size_t more_to_fill) {
    return (grown_to_fill += more_to_fill) > BIG_HEAP &&
           HH_LOAD(hh_tuning.retention) != HH_RETAIN_NONE;
}

static struct hh_run grow_by_huge_page(size_t bytes, size_t step) {
    struct hh_run run = hh_regions_find(HH_FREE, HUGE_SLICES, HUGE_SLICES);
    if (run.start)
        populate(run.start, run, HH_HUGE_PAGE);
    return run.start ? run : find_free(bytes, step);
}

static struct hh_run find(size_t bytes, size_t alignment, enum hh_take purpose) {
    size_t step = HH_MAX(alignment / HH_SLICE, 1);
    struct hh_run run = hh_regions_find(HH_DIRTY, bytes / HH_SLICE, step);
    filled_since_huge_page += purpose == HH_TAKE_TO_FILL ? bytes : 0;
    if (run.start)
        return run;
    if (purpose == HH_TAKE_TO_FILL && bytes <= LONGEST_IN_HUGE_PAGE && huge_pages_pay(bytes) &&
        filled_since_huge_page >= FILLED_PER_HUGE_PAGE) {
        filled_since_huge_page = 0;
        return grow_by_huge_page(bytes, step);
    }
    return find_free(bytes, step);
}

// Returns how much of the run is fresh.
static size_t use(struct hh_run run, size_t bytes) {
    size_t fresh = bytes - claim(run, bytes);
    HH_ADD_ALONE(used, bytes);
    HH_ADD_ALONE(growth, fresh);
    if (fresh)
        purge_for_growth(fresh);
    return fresh;
}

// Lets a long run fault in as huge pages to its very end, where that takes only free slices along.
static void back_to_the_end(struct hh_run run, size_t bytes) {
    struct hh_run rest = {run.start + bytes, run.region};
    char *last = (char *)((uintptr_t)rest.start & ~(HH_HUGE_PAGE - 1));
    size_t rest_bytes = (size_t)(last + HH_HUGE_PAGE - rest.start);
    if (last >= run.start && last < rest.start && hh_run_is_free(rest, rest_bytes / HH_SLICE))
        populate(last, rest, rest_bytes);
}

struct hh_run hh_store_take(size_t bytes, size_t alignment, enum hh_take purpose) {
    hh_enter(&hh_store_lock);
    struct hh_run run = within_limit(bytes) ? find(bytes, alignment, purpose) : (struct hh_run){0};
    size_t fresh = run.start ? use(run, bytes) : bytes;
    bool wholly_huge = purpose == HH_TAKE_TO_FILL && bytes > LONGEST_IN_HUGE_PAGE && run.start &&
                       fresh && huge_pages_pay(fresh);
    if (wholly_huge)
        back_to_the_end(run, bytes);
    hh_leave(&hh_store_lock);
    if (purpose == HH_TAKE_ZEROED && !fresh && !hh_was_sparse(run.start, bytes))
        memset(run.start, 0, bytes);
    else if (purpose == HH_TAKE_ZEROED && fresh < bytes)
        hh_clear(run.start, bytes);
    else if (purpose != HH_TAKE_ZEROED && run.start && (wholly_huge || fresh >= HH_HUGE_PAGE) &&
             hh_huge_offer(run.start, bytes, wholly_huge))
        run.region->huge_pages_offered = true;
    return run;
}

bool hh_store_take_at(struct hh_run run, size_t bytes) {
    hh_enter(&hh_store_lock);
    bool taken = within_limit(bytes) && hh_run_is_free(run, bytes / HH_SLICE);
    if (taken)
        use(run, bytes);
    hh_leave(&hh_store_lock);
    return taken;
}

void hh_store_put(struct hh_run run, size_t bytes) {
    hh_enter(&hh_store_lock);
    release(run, bytes, true);
    HH_ADD_ALONE(used, -bytes);
    purge_surplus();
    hh_leave(&hh_store_lock);
}

bool hh_store_charge(size_t bytes) {
    hh_enter(&hh_store_lock);
    bool allowed = within_limit(bytes);
    if (allowed) {
        HH_ADD_ALONE(used, bytes);
        purge_for_growth(bytes);
    }
    hh_leave(&hh_store_lock);
    return allowed;
}

void hh_store_credit(size_t bytes) {
    hh_enter(&hh_store_lock);
    HH_ADD_ALONE(used, -bytes);
    purge_surplus();
    hh_leave(&hh_store_lock);
}

size_t hh_store_purge(size_t bytes) {
    hh_enter(&hh_store_lock);
    size_t purged = purge(HH_MIN(bytes, HH_LOAD(dirty)));
    hh_leave(&hh_store_lock);
    return purged;
}

bool hh_store_shrink(void) {
    hh_enter(&hh_store_lock);
    purge(HH_LOAD(dirty));
    bool dropped = hh_regions_drop_unused();
    hh_leave(&hh_store_lock);
    return dropped;
}

size_t hh_store_growth(void) {
    return HH_LOAD(growth);
}

size_t hh_store_used_bytes(void) {
    return HH_LOAD(used);
}

size_t hh_store_dirty_bytes(void) {
    return HH_LOAD(dirty);
}
