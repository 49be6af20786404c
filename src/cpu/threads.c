#include "cpu/threads.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/lock.h"
#include "base/memory.h"
#include "cpu/cpu.h"
#include "cpu/ticker.h"

#include <dirent.h>
#include <dlfcn.h>
#include <pthread.h>
#include <sys/single_threaded.h>

#define TASKS "/proc/self/task"
#define WATCH_INTERVAL (20 * HH_MILLISECOND)

// A thread that the registry does not know. It cannot be attached from a signal handler, so it gets
// a record of its own, which is used again once the thread has ended.
struct stranger {
    struct stranger *next; // never changes
    struct hh_thread thread;
    struct hh_ticker ticker;
};

static struct hh_lock lock;
static _Atomic bool sampling;
static struct stranger *_Atomic first_stranger;
// A timer on the process's clock, for when new threads do not announce themselves.
static _Atomic int watch = -1;

hh_signals hh_cpu_lock(void) {
    hh_signals before = hh_block_signals();
    hh_lock(&lock);
    return before;
}

void hh_cpu_unlock(hh_signals before) {
    hh_unlock(&lock);
    hh_restore_signals(before);
}

static struct hh_ticker *ticker_of(struct hh_thread *thread) {
    return thread ? atomic_load(&thread->parts[HH_PART_CPU]) : NULL;
}

// With a `tid` of 0, finds an idle record.
static struct stranger *find_stranger(pid_t tid) {
    struct stranger *stranger = atomic_load(&first_stranger);
    while (stranger && atomic_load(&stranger->ticker.tid) != tid)
        stranger = stranger->next;
    return stranger;
}

static void arm_stranger(pid_t tid, bool from_birth) {
    struct stranger *stranger = find_stranger(0);
    if (!stranger) {
        if (!(stranger = hh_permanent(sizeof *stranger, HH_USE_PROFILER)))
            return;
        stranger->next = HH_LOAD(first_stranger);
        atomic_store(&first_stranger, stranger);
    }
    HH_STORE(stranger->thread.tid, tid);
    hh_ticker_arm(&stranger->ticker, tid, from_birth);
}

static void arm(struct hh_thread *thread, bool from_birth) {
    pid_t tid = atomic_load(&thread->tid);
    struct hh_ticker *ticker = ticker_of(thread);
    if (!tid || (ticker && HH_LOAD(ticker->tid) == tid))
        return;
    if (!ticker && !(ticker = hh_permanent(sizeof *ticker, HH_USE_PROFILER)))
        return;
    atomic_store(&thread->parts[HH_PART_CPU], ticker);
    // The record's last thread may have been armed just as it ended, and this one just as it began.
    hh_ticker_disarm(ticker);
    struct stranger *stranger = find_stranger(tid);
    if (stranger)
        hh_ticker_disarm(&stranger->ticker);
    hh_ticker_arm(ticker, tid, from_birth);
}

static bool is_registered(pid_t tid) {
    struct hh_thread *thread = hh_first_thread();
    while (thread && HH_LOAD(thread->tid) != tid)
        thread = thread->next;
    return thread;
}

static void arm_listed_strangers(bool from_birth) {
    static _Alignas(struct dirent64) char entries[4096]; // guarded by the lock
    int directory = hh_open(TASKS, O_RDONLY | O_DIRECTORY, 0);
    if (directory < 0)
        return;
    for (long size; (size = HH_SYSCALL(SYS_getdents64, directory, entries, sizeof entries)) > 0;) {
        for (long at = 0; at < size; at += ((struct dirent64 *)(entries + at))->d_reclen) {
            pid_t tid = 0;
            for (const char *digit = ((struct dirent64 *)(entries + at))->d_name; *digit >= '0';)
                tid = 10 * tid + (*digit++ - '0');
            if (tid && !find_stranger(tid) && !is_registered(tid))
                arm_stranger(tid, from_birth);
        }
    }
    hh_close(directory);
}

static void arm_all(bool from_birth) {
    nlink_t known = 0;
    for (struct hh_thread *thread = hh_first_thread(); thread; thread = thread->next) {
        pid_t tid = HH_LOAD(thread->tid);
        if (tid && !find_stranger(tid)) {
            arm(thread, from_birth);
            known++;
        }
    }
    for (struct stranger *stranger = HH_LOAD(first_stranger); stranger; stranger = stranger->next) {
        pid_t tid = HH_LOAD(stranger->ticker.tid);
        if (tid && HH_SYSCALL(SYS_tgkill, getpid(), tid, 0) == -ESRCH)
            hh_ticker_disarm(&stranger->ticker);
        else
            known += tid != 0;
    }
    // A directory has two links, and one for each directory in it.
    struct stat status;
    if (!__libc_single_threaded && hh_stat(TASKS, &status) == 0 && status.st_nlink != known + 2)
        arm_listed_strangers(from_birth);
}

// Not so in a library that was loaded by dlopen, or that comes after libc.
static bool pthread_create_is_ours(void) {
    struct dl_find_object found, own;
    return _dl_find_object((void *)pthread_create, &found) == 0 &&
           _dl_find_object((void *)arm_all, &own) == 0 && found.dlfo_link_map == own.dlfo_link_map;
}

void hh_cpu_arm_threads(void) {
    atomic_store(&sampling, true);
    atomic_thread_fence(memory_order_seq_cst); // pairs with hh_cpu_thread_start
    if (!hh_this_thread)
        arm_stranger(gettid(), false);
    arm_all(false);
    if (!pthread_create_is_ours())
        HH_STORE(watch,
                 hh_timer_start(CLOCK_PROCESS_CPUTIME_ID, 0, WATCH_INTERVAL, WATCH_INTERVAL));
}

static void for_each_ticker(void (*visit)(struct hh_ticker *)) {
    for (struct hh_thread *thread = hh_first_thread(); thread; thread = thread->next)
        if (ticker_of(thread))
            visit(ticker_of(thread));
    for (struct stranger *stranger = HH_LOAD(first_stranger); stranger; stranger = stranger->next)
        visit(&stranger->ticker);
}

void hh_cpu_disarm_threads(void) {
    atomic_store(&sampling, false);
    for_each_ticker(hh_ticker_disarm);
    if (HH_LOAD(watch) >= 0)
        hh_timer_stop(atomic_exchange(&watch, -1));
}

static void forget(struct hh_ticker *ticker) {
    HH_STORE(ticker->tid, 0);
    HH_STORE(ticker->perf_page, NULL); // a child does not inherit the mapping
}

void hh_cpu_forget_threads(void) {
    lock = (struct hh_lock){0};
    atomic_store(&sampling, false);
    HH_STORE(watch, -1);
    for_each_ticker(forget);
}

void hh_cpu_look_for_threads(void) {
    if (!hh_try_lock(&lock))
        return;
    if (HH_LOAD(sampling))
        arm_all(true);
    hh_unlock(&lock);
}

static void arm_this_thread(bool from_birth) {
    hh_signals before = hh_cpu_lock();
    if (HH_LOAD(sampling) && hh_this_thread)
        arm(hh_this_thread, from_birth);
    else if (HH_LOAD(sampling) && !find_stranger(gettid()))
        arm_stranger(gettid(), from_birth);
    hh_cpu_unlock(before);
}

void hh_cpu_thread_start(void) {
    bool is_new = !hh_this_thread;
    hh_thread_attach();
    // Either this thread sees the start, or the start sees this thread.
    atomic_thread_fence(memory_order_seq_cst);
    if (HH_LOAD(sampling))
        arm_this_thread(is_new);
}

static struct hh_ticker *own_ticker(struct hh_thread **thread) {
    struct hh_ticker *ticker = ticker_of(*thread = hh_this_thread);
    if (ticker && atomic_load(&ticker->tid) == HH_LOAD((*thread)->tid))
        return ticker;
    struct stranger *stranger = find_stranger(gettid());
    if (stranger && !*thread)
        *thread = &stranger->thread;
    return stranger ? &stranger->ticker : NULL;
}

uint64_t hh_cpu_settle_thread(void) {
    struct hh_thread *thread;
    struct hh_ticker *ticker = own_ticker(&thread);
    return ticker ? hh_ticker_settle(ticker) : 0;
}

void hh_cpu_disarm_thread(void) {
    struct hh_thread *thread;
    struct hh_ticker *ticker = own_ticker(&thread);
    if (ticker)
        hh_ticker_disarm(ticker);
}

void hh_cpu_pause(void) {
    if (!HH_LOAD(sampling))
        return;
    hh_signals before = hh_cpu_lock();
    hh_cpu_disarm_thread();
    hh_discard_pending(HH_SIGNAL(hh_cpu_signal()));
    hh_cpu_unlock(before);
}

void hh_cpu_resume(void) {
    if (HH_LOAD(sampling))
        arm_this_thread(false);
}

uint64_t hh_cpu_weigh_signal(const siginfo_t *info, struct hh_thread **thread) {
    if (info->si_code == SI_TIMER && info->si_timerid == HH_LOAD(watch)) {
        hh_cpu_look_for_threads();
        return 0;
    }
    struct hh_ticker *ticker = own_ticker(thread);
    if (ticker && HH_LOAD(ticker->tuned))
        return hh_ticker_weigh(ticker, info);
    if (!ticker)
        return 0;
    hh_lock(&lock);
    uint64_t periods = ticker == own_ticker(thread) ? hh_ticker_tune(ticker) : 0;
    hh_unlock(&lock);
    return periods;
}
