// Keeps a ticker on every thread of the process, also on those that never call into the library.
#pragma once

#include "base/signal_mask.h"
#include "base/thread.h"

// The lock for starting and stopping. Signals are blocked while it is held.
hh_signals hh_cpu_lock(void);
void hh_cpu_unlock(hh_signals before);

// With the lock held.
void hh_cpu_arm_threads(void);
void hh_cpu_disarm_threads(void);
// Likewise, for the calling thread: see hh_ticker_settle and hh_ticker_disarm.
uint64_t hh_cpu_settle_thread(void);
void hh_cpu_disarm_thread(void);

// In a forked child, where no timer is left. Frees the lock.
void hh_cpu_forget_threads(void);

// Looks for threads that were started behind our back. For the handler; gives up if it must wait.
void hh_cpu_look_for_threads(void);

// In the handler: how many periods this signal stands for, and the record to take the stack with.
uint64_t hh_cpu_weigh_signal(const siginfo_t *info, struct hh_thread **thread);
