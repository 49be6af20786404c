// Named timers. Each thread adds to tallies of its own, so a timer takes no lock and shares no
// cache line; a reader sums them.
#pragma once

#include "base/compiler.h"

#include <hotheap/timer.h>

struct hotheap_timer *hh_timer_open(const char *name);
uint64_t hh_timer_close(struct hotheap_timer *timer);

struct hh_timer_sums {
    const char *name; // NULL if no thread has finished such a timer
    uint64_t calls, total, minimum, maximum;
    unsigned __int128 squares;
};

// Ids run from 1 to this.
uint32_t hh_timers_last_id(void);
struct hh_timer_sums hh_timer_sums(uint32_t id);

// A forked child counts from nothing.
void hh_timers_after_fork(void);

// As hotheap_timers_read.
size_t hh_timers_read(struct hotheap_timer_row *rows, size_t capacity);
// The table, on standard error, if it has rows.
void hh_timers_report(void);
