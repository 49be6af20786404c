// Wrappers that the archive lacks: in a fully static program they could not reach libc's.
#include "base/clock.h"
#include "control/libc.h"
#include "control/profilers.h"
#include "cpu/ticker.h"
#include "profile/stack_table.h"
#include "shim/process/wrapper.h"

#include <errno.h>
#include <unistd.h>

HH_WRAPPER int pthread_setname_np(pthread_t thread, const char *name) {
    int error = hh_libc()->pthread_setname_np(thread, name);
    hh_stacks_thread_renamed();
    return error;
}

// Its parent ends inside libc, where no wrapper sees it.
HH_WRAPPER int daemon(int keep_directory, int keep_descriptors) {
    hh_profilers_save("daemon");
    return hh_libc()->daemon(keep_directory, keep_descriptors);
}

// A thread that waits for every signal must not be handed a sample.
HH_WRAPPER int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout) {
    siginfo_t unwanted;
    info = info ? info : &unwanted;
    uint64_t start = timeout ? hh_clock(CLOCK_MONOTONIC) : 0;
    int number = hh_libc()->sigtimedwait(set, info, timeout);
    while (number == hh_cpu_signal() && hh_ticker_sent(info)) {
        struct timespec left;
        if (timeout) {
            uint64_t whole =
                HH_MIN((uint64_t)timeout->tv_sec, UINT32_MAX) * HH_SECOND + timeout->tv_nsec;
            uint64_t used = hh_clock(CLOCK_MONOTONIC) - start;
            left = hh_timespec(whole - HH_MIN(whole, used));
        }
        number = hh_libc()->sigtimedwait(set, info, timeout ? &left : NULL);
    }
    return number;
}

HH_WRAPPER int sigwaitinfo(const sigset_t *set, siginfo_t *info) {
    return sigtimedwait(set, info, NULL);
}

HH_WRAPPER int sigwait(const sigset_t *set, int *number) {
    int taken = (int)TEMP_FAILURE_RETRY(sigtimedwait(set, NULL, NULL));
    if (taken < 0)
        return errno;
    *number = taken;
    return 0;
}
