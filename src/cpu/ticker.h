// Decides when one thread is sampled, and what each sample is worth.
//
// The thread's own clock is the truth: time that passes on it goes into a balance, and each sample
// takes whole periods out. A timer on that clock sends the signal, but only at a kernel tick. For
// periods below a tick, a perf event adds signals between the ticks. It leaves out
// kernel mode, where a signal would interrupt system calls; the ticks that hit the kernel take
// that.
#pragma once

#include "base/thread.h"

#include <signal.h>

// Zero is disarmed. Arming, tuning and disarming must not run at the same time.
struct hh_ticker {
    _Atomic pid_t tid; // 0 while disarmed
    _Atomic bool tuned;
    int timer;
    void *_Atomic perf_page; // keeps the event open, without a descriptor
    uint64_t armed_at;       // on the thread's clock

    // Used only by the thread's own handler, once tuned.
    uint64_t clock, kernel_clock; // as last read
    int64_t balance;              // nanoseconds that no sample stands for yet
    uint64_t surplus;             // perf signals to ignore, because they ran ahead of the clock
};

// In nanoseconds, and a whole number of microseconds.
uint64_t hh_ticker_period(void);

// With `from_birth`, the first sample stands for all the time that the thread has used.
void hh_ticker_arm(struct hh_ticker *ticker, pid_t tid, bool from_birth);
void hh_ticker_disarm(struct hh_ticker *ticker);

// A timer of the kind that hh_ticker_sent knows. With a `tid` of 0 it signals the process.
// Negative on failure.
int hh_timer_start(clockid_t clock, pid_t tid, uint64_t first, uint64_t interval);
void hh_timer_stop(int timer);

bool hh_ticker_sent(const siginfo_t *info);

// In the thread's handler, each returns how many periods the sample stands for, which may be 0.
// The first signal tunes the ticker, so that short threads never pay for that.
uint64_t hh_ticker_tune(struct hh_ticker *ticker);
uint64_t hh_ticker_weigh(struct hh_ticker *ticker, const siginfo_t *info);
// On the thread, with signals blocked: the periods that still wait for a tick in the kernel.
uint64_t hh_ticker_settle(struct hh_ticker *ticker);
