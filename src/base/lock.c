#include "base/lock.h"

#include "base/syscall.h"

#include <linux/futex.h>

// Holders keep a lock for well under a microsecond unless they are preempted.
enum { SPINS = 200 };

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

void hh_lock_wait(struct hh_lock *lock) {
    for (int spin = 0; spin < SPINS; spin++) {
        relax();
        if (HH_LOAD(lock->state) == HH_UNLOCKED && hh_try_lock(lock))
            return;
    }
    while (atomic_exchange_explicit(&lock->state, HH_LOCKED_WITH_SLEEPERS, memory_order_acquire))
        HH_SYSCALL(SYS_futex, &lock->state, FUTEX_WAIT_PRIVATE, HH_LOCKED_WITH_SLEEPERS);
}

void hh_lock_wake(struct hh_lock *lock) {
    HH_SYSCALL(SYS_futex, &lock->state, FUTEX_WAKE_PRIVATE, 1);
}
