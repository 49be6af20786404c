#include "control/threads.h"
#include "base/lock.h"
#include "base/memory.h"
#include "control/libc.h"
#include "control/signals.h"
#include "shim/process/wrapper.h"

#include <threads.h>

// What a new thread is to do. Not from malloc, where it would show in the profile.
struct start {
    void *(*routine)(void *);
    void *argument;
    hh_signals hidden;
    struct start *next_spare;
};

static struct hh_lock lock;
static struct start *spare;

static struct start *take_start(void) {
    hh_lock(&lock);
    struct start *start = spare;
    if (start)
        spare = start->next_spare;
    hh_unlock(&lock);
    return start ? start : hh_permanent(sizeof *start, HH_USE_METADATA);
}

static void give_back(struct start *start) {
    hh_lock(&lock);
    start->next_spare = spare;
    spare = start;
    hh_unlock(&lock);
}

void hh_forget_thread_starts(void) {
    lock = (struct hh_lock){0};
    spare = NULL;
}

static void *begin(void *argument) {
    struct start start = *(struct start *)argument;
    give_back(argument);
    hh_threads_begin(start.hidden);
    // A tail call, so that this frame is in no stack.
    return start.routine(start.argument);
}

HH_WRAPPER int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                              void *(*routine)(void *), void *argument) {
    struct start *start = take_start();
    if (!start)
        return EAGAIN;
    *start = (struct start){routine, argument, hh_signals_hidden(), NULL};
    hh_threads_expect_one();
    int error = hh_libc()->pthread_create(thread, attributes, begin, start);
    if (error) {
        hh_threads_expect_one_less();
        give_back(start);
    }
    return error;
}

// The int comes back in the register of the pointer, and thrd_join reads only that part of it.
HH_WRAPPER int thrd_create(thrd_t *thread, thrd_start_t routine, void *argument) {
    int error = pthread_create(thread, NULL, (void *(*)(void *))(void *)routine, argument);
    return !error ? thrd_success : error == ENOMEM ? thrd_nomem : thrd_error;
}
