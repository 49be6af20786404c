// The registry of threads. Records are never freed: a new thread takes over an idle one, parts and
// all, so their number is the most threads that ever ran at once.
#pragma once

#include "base/compiler.h"

#include <sys/types.h>

// The layers that keep state for each thread, in the order in which they are told of its end.
enum hh_part {
    HH_PART_CPU,
    HH_PART_SIGNALS,
    HH_PART_TIMERS,
    HH_PART_HEAP,
    HH_PART_STACKS,
    HH_PART_ALLOC,
    HH_PART_COUNT
};

struct hh_thread {
    struct hh_thread *next;      // in the list of all records; never changes
    struct hh_thread *next_idle; // guarded by the registry's lock
    unsigned index;              // dense, from 0
    _Atomic pid_t tid;           // 0 while the record is idle
    _Atomic uint32_t label;      // given to this thread's samples; 0 is none
    void *_Atomic parts[HH_PART_COUNT];
};

// NULL before the thread is attached and after it has ended. All that a signal handler may use.
extern HH_HIDDEN HH_THREAD_LOCAL struct hh_thread *hh_this_thread;

// Registers the calling thread if need be. NULL when it has already ended, or without memory.
struct hh_thread *hh_thread_attach(void);

// Lends an idle record to a thread that has ended but still calls us from late destructors.
// Until it is given back it is hh_this_thread, but the parts are not told of an end.
struct hh_thread *hh_thread_borrow(void);
void hh_thread_give_back(void);

// The list of all records, idle ones included. It may be walked at any time without a lock.
struct hh_thread *hh_first_thread(void);

// `end` is called on each ending thread that has this part. After fork it is called in the child
// for each thread that was left behind, with `vanished` set: its part may be in mid-change.
typedef void hh_thread_end(struct hh_thread *thread, bool vanished);
void hh_thread_on_end(enum hh_part part, hh_thread_end *end);

// The registry's lock is the outermost of all locks but the writer's.
void hh_threads_lock(void);
void hh_threads_unlock(void);
// In a forked child, with no lock held.
void hh_threads_after_fork(void);
