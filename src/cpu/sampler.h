// Decides when one thread is sampled, and what each sample is worth.
//
// The thread's own clock is the truth: time that passes on it goes into a balance, and each sample
// takes whole periods out. A timer on that clock sends the signal, but only at a kernel tick. For
// periods below a tick, a perf event adds a signal for each period in user mode. It leaves out
// kernel mode, where a signal would interrupt system calls; the ticks that hit the kernel take
// that.
#pragma once

#include "base/thread.h"

#include <signal.h>

// Zero is disarmed. Arming, tuning and disarming must not run at the same time.
struct hh_sampler {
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
uint64_t hh_sampler_period(void);

// With `from_birth`, the first sample stands for all the time that the thread has used.
void hh_sampler_arm(struct hh_sampler *sampler, pid_t tid, bool from_birth);
void hh_sampler_disarm(struct hh_sampler *sampler);

// A timer of the kind that hh_sampler_sent knows. With a `tid` of 0 it signals the process.
// Negative on failure.
int hh_timer_start(clockid_t clock, pid_t tid, uint64_t first, uint64_t interval);
void hh_timer_stop(int timer);

bool hh_sampler_sent(const siginfo_t *info);

// In the thread's handler, each returns how many periods the sample stands for, which may be 0.
// The first signal tunes the sampler, so that short threads never pay for that.
uint64_t hh_sampler_tune(struct hh_sampler *sampler);
uint64_t hh_sampler_weigh(struct hh_sampler *sampler, const siginfo_t *info);
