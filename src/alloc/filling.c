#include "alloc/filling.h"

#include "alloc/store.h"
#include "base/memory.h"

#include <string.h>
#include <sys/mman.h>

#define PROBES 4
#define PROBE_BYTES (4 * HH_KIB)
// A filled buffer vouches for this many times its size of the heap's growth. That bounds the waste
// where others of its size are not filled, and never freed to show it.
#define TRUST_PER_BYTE 4
#define MOST_TRUST (8 * HH_MIB)

// Both are readings of hh_store_growth. Threads may overwrite each other's, which are only hints.
static struct habit { _Atomic size_t trusted_until, doubted_at; } habits[sizeof(size_t) * 8];

static struct habit *habit_of(size_t size) {
    return &habits[hh_log2(size - 1)];
}

// Away from the ends, which a buffer that is barely used has written too.
static const char *probe_in(const char *start, size_t bytes, size_t number) {
    return start + bytes / (PROBES + 2) * (number + 2) - PROBE_BYTES;
}

static bool is_blank(const char *probe) {
    return !*probe && memcmp(probe, probe + 1, PROBE_BYTES - 1) == 0;
}

bool hh_was_sparse(const char *start, size_t bytes) {
    unsigned blank = 0;
    for (size_t i = 0; bytes >= HH_MIB && i < PROBES; i++)
        blank += is_blank(probe_in(start, bytes, i));
    return blank > PROBES / 2;
}

// Programs free stacks with their guard pages still in place. Before Linux 5.14 this always fails.
static bool is_readable(const char *probe) {
    size_t offset = (uintptr_t)probe % hh_os_page_size();
    return hh_advise((char *)probe - offset, offset + PROBE_BYTES, MADV_POPULATE_READ);
}

static bool was_filled(const char *block, size_t size) {
    for (size_t i = 0; i < PROBES; i++) {
        const char *probe = probe_in(block, size, i);
        if (!is_readable(probe) || is_blank(probe))
            return false;
    }
    return true;
}

void hh_filling_observe(const char *block, size_t size) {
    struct habit *habit = habit_of(size);
    size_t growth = hh_store_growth(), until = HH_MAX(HH_LOAD(habit->trusted_until), growth);
    if (until - growth >= MOST_TRUST + size || HH_LOAD(habit->doubted_at) == growth)
        return;
    bool filled = was_filled(block, size);
    HH_STORE(habit->trusted_until, filled ? until + TRUST_PER_BYTE * size : 0);
    if (!filled)
        HH_STORE(habit->doubted_at, growth);
}

bool hh_filling_expected(size_t size) {
    return HH_LOAD(habit_of(size)->trusted_until) >= hh_store_growth() + HH_MAX(size, HH_HUGE_PAGE);
}
