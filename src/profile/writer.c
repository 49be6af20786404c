#include "profile/writer.h"

#include "base/lock.h"
#include "base/signal_mask.h"

#include <ucontext.h>

// Static, so that it is there when memory has run out; unbacked until it is used.
static char stack[256 * HH_KIB];
static struct hh_lock lock;
static _Atomic pid_t process;

// Guarded by the lock.
static ucontext_t caller, worker;
static void (*current_job)(void *);
static void *current_argument;

void hh_writer_start(void) {
    if (!process)
        process = getpid();
}

bool hh_writer_is_ours(void) {
    return process && process == getpid();
}

static void run_current_job(void) {
    current_job(current_argument);
}

static HH_NOINLINE void switch_to_job(void) {
    if (!worker.uc_stack.ss_size)
        getcontext(&worker);
    *hh_signals_in(&worker.uc_sigmask) = HH_ALL_SIGNALS;
    worker.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    worker.uc_link = &caller;
    makecontext(&worker, run_current_job, 0);
    swapcontext(&caller, &worker);
}

bool hh_writer_run(void (*job)(void *), void *argument, bool wait) {
    if (!hh_writer_is_ours())
        return false;
    // With signals blocked first, no handler can wait for a lock that its own thread holds.
    hh_signals before = hh_block_signals();
    if (wait)
        hh_lock(&lock);
    bool locked = wait || hh_try_lock(&lock);
    if (locked) {
        int saved_errno = errno;
        current_job = job;
        current_argument = argument;
        switch_to_job();
        errno = saved_errno;
        hh_unlock(&lock);
    }
    hh_restore_signals(before);
    return locked;
}

void hh_writer_after_fork(void) {
    lock = (struct hh_lock){0};
    if (process)
        process = getpid();
}
