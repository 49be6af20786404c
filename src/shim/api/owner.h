// A process may load both of our libraries, as `-lprofiler -ltcmalloc` does, and the loader may
// bind a call to either. One of them owns the CPU profiler and the timers, and the other passes
// such calls on. The owner is the one with the allocator, unless that was loaded later.
#pragma once

#include "cpu/cpu.h"

#include <hotheap/timer.h>

struct hh_calls {
    // In libhotheap_cpu.so: the other library's calls, if that was there when this one was loaded.
    const struct hh_calls *superior;

    bool (*start_cpu)(const char *file, const struct hh_cpu_filter *filter);
    bool (*stop_cpu)(void);
    bool (*save_cpu)(void);
    struct hh_cpu_state (*cpu_state)(const char **file);
    void (*register_thread)(void);

    struct hotheap_timer *(*start_timer)(const char *name);
    uint64_t (*stop_timer)(struct hotheap_timer *timer);
    size_t (*read_timers)(struct hotheap_timer_row *rows, size_t capacity);

    // The wrappers that go to the kernel, and so would not reach the owner's by themselves.
    int (*sigaltstack)(const stack_t *stack, stack_t *old);
    void (*thread_renamed)(void);
};

extern HH_HIDDEN const struct hh_calls hh_own_calls;
// The other library's, or NULL.
extern HH_HIDDEN const struct hh_calls *const hh_peer_calls;

HH_INLINE const struct hh_calls *hh_owner(void) {
    const struct hh_calls *peer = hh_peer_calls;
    return peer && !peer->superior ? peer : &hh_own_calls;
}
