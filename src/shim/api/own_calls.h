// What this library does when it is the owner.
#pragma once

#include "control/profilers.h"
#include "control/threads.h"
#include "profile/stack_table.h"
#include "shim/api/owner.h"
#include "shim/api/timers.h"

bool hh_api_start_cpu(const char *file, const struct hh_cpu_filter *filter);
bool hh_api_save_cpu(void);
struct hh_cpu_state hh_api_cpu_state(const char **file);

// The two libraries find each other by these, each weak in the other. The number changes with the
// struct.
extern HH_EXPORT const struct hh_calls hotheap_private_calls_1 __attribute__((weak));
extern HH_EXPORT const struct hh_calls hotheap_private_cpu_calls_1 __attribute__((weak));

#define HH_DEFINE_CALLS(own_name, peer, superior_calls)                                            \
    const struct hh_calls hh_own_calls = {                                                         \
        .superior = (superior_calls),                                                              \
        .start_cpu = hh_api_start_cpu,                                                             \
        .stop_cpu = hh_profilers_stop_cpu,                                                         \
        .save_cpu = hh_api_save_cpu,                                                               \
        .cpu_state = hh_api_cpu_state,                                                             \
        .register_thread = hh_cpu_thread_start,                                                    \
        .start_timer = hh_timer_open,                                                              \
        .stop_timer = hh_timer_close,                                                              \
        .read_timers = hh_timers_read,                                                             \
        .sigaltstack = hh_program_sigaltstack,                                                     \
        .thread_renamed = hh_stacks_thread_renamed,                                                \
    };                                                                                             \
    const struct hh_calls *const hh_peer_calls = (peer);                                           \
    extern const struct hh_calls own_name __attribute__((alias("hh_own_calls")))
