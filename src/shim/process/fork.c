#include "alloc/fork.h"
#include "base/signal_mask.h"
#include "base/thread.h"
#include "control/libc.h"
#include "control/profilers.h"
#include "control/threads.h"
#include "profile/writer.h"
#include "shim/api/timers.h"
#include "shim/process/wrapper.h"

#include <sys/single_threaded.h>

void _IO_list_lock(void);
void _IO_list_unlock(void);
void _IO_list_resetlock(void);

static HH_THREAD_LOCAL struct {
    hh_signals mask;
    bool profiling, locked;
} forking;

static void prepare(void) {
    // As in libc, so that the only thread may fork in a handler that has interrupted malloc.
    forking.locked = !__libc_single_threaded;
    if (forking.locked) {
        hh_thread_attach();
        // fork takes stdio's lock next, and its holder may be waiting for a thread that allocates.
        _IO_list_lock();
        hh_threads_lock();
        hh_alloc_lock_all();
    }
    // No handler may find the child half-made, and no signal may restart a slow fork for ever.
    // Only now: a collector may have stopped a lock's holder, and be waiting to stop this thread.
    forking.profiling = hh_writer_is_ours();
    if (forking.profiling)
        forking.mask = hh_block_signals();
}

static void unlock(void (*unlock_stdio)(void)) {
    if (forking.locked) {
        hh_alloc_unlock_all();
        hh_threads_unlock();
        unlock_stdio();
    }
}

static void resume_parent(void) {
    unlock(_IO_list_unlock);
    if (forking.profiling)
        hh_restore_signals(forking.mask);
}

static void start_child(void) {
    int saved_errno = errno;
    unlock(_IO_list_resetlock);
    hh_threads_after_fork();
    hh_timers_after_fork();
    hh_forget_thread_starts();
    hh_threads_count_again();
    hh_profilers_after_fork();
    if (forking.profiling)
        hh_restore_signals(forking.mask);
    errno = saved_errno;
}

void hh_watch_fork(void) {
    static _Atomic bool watching;
    if (atomic_exchange(&watching, true))
        return;
    if (hh_libc()->__register_atfork)
        hh_libc()->__register_atfork(prepare, resume_parent, start_child, NULL);
    else
        pthread_atfork(prepare, resume_parent, start_child);
}

// What pthread_atfork calls. Our handlers must be the first registered, and so the innermost:
// others take locks whose holders may be about to allocate.
HH_WRAPPER int __register_atfork(void (*before)(void), void (*in_parent)(void),
                                 void (*in_child)(void), void *module) {
    hh_watch_fork();
    // In a static program libc's replaces this one, unless nothing calls fork.
    return hh_libc()->__register_atfork
               ? hh_libc()->__register_atfork(before, in_parent, in_child, module)
               : 0;
}
