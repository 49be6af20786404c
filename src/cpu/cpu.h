// The CPU profiler. Naming its files and routing its signal to it are the business of higher
// layers. Everything here is signal-safe, unless it says otherwise.
#pragma once

#include "profile/output.h"

#include <signal.h>

// Each client has a profile of its own, and threads are sampled while any client runs.
enum hh_cpu_client {
    HH_CPU_MAIN,     // CPUPROFILE and ProfilerStart; refreshes HH_FILE_CPU as it runs
    HH_CPU_TIMED,    // a request from outside, for some seconds
    HH_CPU_SWITCHED, // from cpu-on to cpu-off
    HH_CPU_CLIENT_COUNT
};

struct hh_cpu_filter {
    int (*keep)(void *argument); // called in the signal handler; 0 discards the sample
    void *argument;
};

struct hh_cpu_state {
    bool running;
    uint64_t start_time; // nanoseconds since the Unix epoch
    uint64_t samples;    // since the last start; still there after a stop
};

// The signal that samples arrive by. Before the first start, and for good, it needs a handler
// (SA_SIGINFO | SA_RESTART) that calls hh_cpu_on_signal with all signals blocked.
int hh_cpu_signal(void);
// False if the signal was not sent by our timers, so that it is the program's. Keeps errno.
bool hh_cpu_on_signal(const siginfo_t *info, void *context);

// Starts from nothing, on every thread. False if this client was already running. `filter` may be
// NULL. The first start needs an earlier hh_stacks_start.
bool hh_cpu_start(enum hh_cpu_client client, const struct hh_cpu_filter *filter);
// Writes nothing: the profile stays until the next start. False if this client was not running.
bool hh_cpu_stop(enum hh_cpu_client client);
struct hh_cpu_state hh_cpu_state(enum hh_cpu_client client);

// Writes HH_CPU_MAIN's profile, running or stopped, to HH_FILE_CPU.
bool hh_cpu_save(const char *reason);
// gperftools' "PROFILE: interrupts/evictions/bytes" line, about the last save.
void hh_cpu_report(void);
// The bytes of a profile, for a body that writes to another destination.
void hh_cpu_write(enum hh_cpu_client which, struct hh_output *out);

// First thing on each new thread, and for ProfilerRegisterThread. Cheap while no client runs.
// Attaches the thread, so it is not for signal handlers.
void hh_cpu_thread_start(void);

// Until it resumes, no sample is sent to the calling thread or pending for it.
// Not for a vfork child, which has no timers and shares its parent's state.
void hh_cpu_pause(void);
void hh_cpu_resume(void);
// In a forked child, after hh_threads_after_fork. Drops the parent's
// samples; HH_CPU_MAIN goes on if it was running and `keep_sampling` is set.
void hh_cpu_after_fork(bool keep_sampling);
