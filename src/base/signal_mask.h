// The kernel's signal mask, which unlike libc's sigset_t is one word. Signal-safe.
#pragma once

#include "base/syscall.h"

#include <signal.h>

typedef uint64_t hh_signals;

#define HH_SIGNAL(number) (UINT64_C(1) << ((number)-1))
// Sandboxes emulate system calls in a handler of SIGSYS, and blocking it would be fatal there.
#define HH_ALL_SIGNALS (~HH_SIGNAL(SIGSYS))

// As sigprocmask. Returns the mask as it was.
HH_INLINE hh_signals hh_mask_signals(int how, hh_signals signals) {
    hh_signals before = 0;
    HH_SYSCALL(SYS_rt_sigprocmask, how, &signals, &before, sizeof signals);
    return before;
}

// Takes one of these signals, which must be blocked: one sent to this thread before one sent to the
// process. False if none is pending. `info` may be NULL.
HH_INLINE bool hh_take_signal(hh_signals signals, siginfo_t *info) {
    struct timespec no_wait = {0};
    return HH_SYSCALL(SYS_rt_sigtimedwait, &signals, info, &no_wait, sizeof signals) > 0;
}

// Sends a signal to this thread with the given cause. False if a sandbox refuses.
HH_INLINE bool hh_queue_signal(int number, const siginfo_t *info) {
    return HH_SYSCALL(SYS_rt_tgsigqueueinfo, getpid(), gettid(), number, info) == 0;
}

HH_INLINE void hh_discard_pending(hh_signals signals) {
    while (hh_take_signal(signals, NULL))
        continue;
}

// A pair, between which nothing may unblock a signal. Pairs inside it cost no system call.
hh_signals hh_block_signals(void);
void hh_restore_signals(hh_signals before);
// Whether this thread is between such a pair, and so may hold a lock that handlers take.
bool hh_signals_are_held(void);

// The word of a sigset_t that the kernel reads.
HH_INLINE hh_signals *hh_signals_in(sigset_t *set) {
    return set->__val;
}
