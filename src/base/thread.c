#include "base/thread.h"

#include "base/lock.h"
#include "base/memory.h"

#include <pthread.h>
#include <unistd.h>

HH_THREAD_LOCAL struct hh_thread *hh_this_thread;
static HH_THREAD_LOCAL bool this_thread_ended;

static struct hh_lock lock;
static struct hh_thread *_Atomic first;
static struct hh_thread *first_idle;
static pthread_key_t end_key;
static hh_thread_end *_Atomic on_end[HH_PART_COUNT];

static void tell_parts(struct hh_thread *thread, bool vanished) {
    for (int part = 0; part < HH_PART_COUNT; part++) {
        hh_thread_end *end = HH_LOAD(on_end[part]);
        if (end && HH_LOAD(thread->parts[part]))
            end(thread, vanished);
    }
}

static void make_idle(struct hh_thread *thread) {
    hh_lock(&lock);
    HH_STORE(thread->tid, 0);
    HH_STORE(thread->label, 0);
    thread->next_idle = first_idle;
    first_idle = thread;
    hh_unlock(&lock);
}

void hh_thread_give_back(void) {
    struct hh_thread *thread = hh_this_thread;
    hh_this_thread = NULL;
    atomic_signal_fence(memory_order_seq_cst);
    make_idle(thread);
}

static void end_thread(void *thread) {
    // A value that was set too late stays with the stack, for the next thread that gets it.
    if (thread != hh_this_thread)
        return;
    // Ask for a second round, so that the program's own destructors are still profiled.
    if (!this_thread_ended) {
        this_thread_ended = true;
        pthread_setspecific(end_key, thread);
        return;
    }
    tell_parts(thread, false);
    hh_thread_give_back();
}

struct hh_thread *hh_thread_borrow(void) {
    hh_lock(&lock);
    struct hh_thread *thread = first_idle;
    if (thread) {
        first_idle = thread->next_idle;
    } else if ((thread = hh_permanent(sizeof *thread, HH_USE_METADATA))) {
        thread->next = HH_LOAD(first);
        if (thread->next)
            thread->index = thread->next->index + 1;
        else
            pthread_key_create(&end_key, end_thread);
        atomic_store_explicit(&first, thread, memory_order_release);
    }
    if (thread)
        HH_STORE(thread->tid, gettid());
    hh_unlock(&lock);
    return hh_this_thread = thread;
}

struct hh_thread *hh_thread_attach(void) {
    // pthread_setspecific may call malloc, which by then finds the record.
    if (!hh_this_thread && !this_thread_ended && hh_thread_borrow())
        pthread_setspecific(end_key, hh_this_thread);
    return hh_this_thread;
}

struct hh_thread *hh_first_thread(void) {
    return atomic_load_explicit(&first, memory_order_acquire);
}

void hh_thread_on_end(enum hh_part part, hh_thread_end *end) {
    HH_STORE(on_end[part], end);
}

void hh_threads_lock(void) {
    hh_lock(&lock);
}

void hh_threads_unlock(void) {
    hh_unlock(&lock);
}

void hh_threads_after_fork(void) {
    for (struct hh_thread *thread = hh_first_thread(); thread; thread = thread->next) {
        if (thread == hh_this_thread) {
            HH_STORE(thread->tid, gettid());
        } else if (HH_LOAD(thread->tid)) {
            tell_parts(thread, true);
            make_idle(thread);
        }
    }
}
