/* Named timers. While one is open, its name labels the thread's CPU and heap samples.
 *
 *     void parse(void) {
 *         HOTHEAP_TIMER("parse");
 *         ...
 *     }
 *
 * Link with `pkg-config --libs hotheap` or `hotheap_cpu`. Any thread may use timers, but no signal
 * handler. With HOTHEAP_NO_TIMERS defined they compile to nothing and need no library. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

struct hotheap_timer;

/* The finished calls of one name, from all threads. Times are nanoseconds on the wall clock. */
struct hotheap_timer_row {
    const char *name; /* good for the life of the process */
    uint64_t calls, total, mean, deviation, minimum, maximum;
};

#ifndef HOTHEAP_NO_TIMERS
#pragma GCC visibility push(default)

/* The name is copied, up to 255 bytes. NULL if it is empty or there is no room for it. */
struct hotheap_timer *hotheap_timer_start(const char *name);
/* Once for each start, in any order and on any thread. Returns the time; 0 for NULL. */
uint64_t hotheap_timer_stop(struct hotheap_timer *timer);

/* Stores up to `capacity` rows, largest total first, and returns how many there are in all. */
size_t hotheap_timers_read(struct hotheap_timer_row *rows, size_t capacity);
/* The table that also goes to standard error at exit. */
void hotheap_timers_print(FILE *stream);

#pragma GCC visibility pop

static inline void hotheap_timer_leave_scope_(struct hotheap_timer *const *timer) {
    hotheap_timer_stop(*timer);
}

#define HOTHEAP_JOIN_(a, b) a##b
#define HOTHEAP_TIMER_NUMBERED_(name, number)                                                      \
    struct hotheap_timer *const HOTHEAP_JOIN_(hotheap_timer_, number)                              \
        __attribute__((cleanup(hotheap_timer_leave_scope_), unused)) = hotheap_timer_start(name)

/* Times the rest of the enclosing scope, however that is left, except by longjmp. */
#define HOTHEAP_TIMER(name) HOTHEAP_TIMER_NUMBERED_(name, __COUNTER__)

#else

static inline struct hotheap_timer *hotheap_timer_start(const char *name) {
    (void)name;
    return NULL;
}

static inline uint64_t hotheap_timer_stop(struct hotheap_timer *timer) {
    (void)timer;
    return 0;
}

static inline size_t hotheap_timers_read(struct hotheap_timer_row *rows, size_t capacity) {
    (void)rows, (void)capacity;
    return 0;
}

static inline void hotheap_timers_print(FILE *stream) {
    (void)stream;
}

#define HOTHEAP_TIMER(name) ((void)sizeof(name))

#endif

#ifdef __cplusplus
}
#endif
