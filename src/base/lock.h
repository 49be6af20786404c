// A lock of one word, unlocked when zero. Not recursive: a signal handler may only try it.
#pragma once

#include "base/compiler.h"

struct hh_lock {
    _Atomic uint32_t state;
};

enum { HH_UNLOCKED, HH_LOCKED, HH_LOCKED_WITH_SLEEPERS };

void hh_lock_wait(struct hh_lock *lock);
void hh_lock_wake(struct hh_lock *lock);

HH_INLINE bool hh_try_lock(struct hh_lock *lock) {
    uint32_t expected = HH_UNLOCKED;
    return atomic_compare_exchange_strong_explicit(&lock->state, &expected, HH_LOCKED,
                                                   memory_order_acquire, memory_order_relaxed);
}

HH_INLINE void hh_lock(struct hh_lock *lock) {
    if (HH_UNLIKELY(!hh_try_lock(lock)))
        hh_lock_wait(lock);
}

HH_INLINE void hh_unlock(struct hh_lock *lock) {
    uint32_t state = atomic_exchange_explicit(&lock->state, HH_UNLOCKED, memory_order_release);
    if (HH_UNLIKELY(state == HH_LOCKED_WITH_SLEEPERS))
        hh_lock_wake(lock);
}
