// The dumps that byte counts cause. Each thread counts by itself, and reports to the shared totals
// only when its count could matter; a single thread so dumps at the very allocation that crosses.
#pragma once

#include "base/compiler.h"

struct hh_traffic {
    uint64_t allocated, freed; // not yet reported
    uint64_t headroom;
    bool of_first_thread;
};

void hh_triggers_start(void);
void hh_triggers_after_fork(void);

// Adds a thread's counts to the totals, and writes any file that is then due.
void hh_triggers_report(struct hh_traffic *traffic);

HH_INLINE void hh_triggers_count(struct hh_traffic *traffic, uint64_t allocated, uint64_t freed) {
    if (HH_UNLIKELY((traffic->allocated += allocated) + (traffic->freed += freed) >=
                    traffic->headroom))
        hh_triggers_report(traffic);
}
