// The environment variables, read once at start-up.
#pragma once

#include "base/compiler.h"

// Any other value of `sample` is a mean interval in bytes.
enum { HH_SAMPLE_AUTO = 0, HH_SAMPLE_EXACT = 1 };

#define HH_MAX_DEPTH 4096
#define HH_MAX_FREQUENCY 4000

struct hh_settings {
    int verbosity;      // PERFTOOLS_VERBOSE
    bool verbosity_set; // by the user, so it holds in child processes too
    uint64_t sample;    // HOTHEAP_SAMPLE
    uint64_t seed;      // HOTHEAP_SEED: makes heap sampling repeatable; 0 when unset
    unsigned depth;     // HOTHEAP_DEPTH
    unsigned keep;      // HOTHEAP_KEEP; 0 keeps all
    bool compress;      // HOTHEAP_COMPRESS
    bool children;      // HOTHEAP_CHILDREN
    bool control;       // HOTHEAP_CONTROL
    bool use_libunwind; // HOTHEAP_UNWINDER

    // NULL when unset. They point into the environment, so they are good only during start-up.
    const char *heap_name, *cpu_name;        // HEAPPROFILE, CPUPROFILE
    bool heap_use_pid, cpu_use_pid;          // *PROFILE_USE_PID
    int heap_dump_signal, cpu_toggle_signal; // *PROFILESIGNAL; 0 when unset

    // HEAP_PROFILE_*_INTERVAL, in bytes; 0 disables.
    uint64_t allocation_interval, deallocation_interval, inuse_interval;
    // By the user, so they are obeyed however often they fire.
    bool allocation_interval_set, inuse_interval_set;
    uint64_t time_interval; // in nanoseconds
    bool cleanup;           // HEAP_PROFILE_CLEANUP

    bool mmap, only_mmap, mmap_log; // HEAP_PROFILE_MMAP, _ONLY_MMAP and _MMAP_LOG

    uint64_t sample_parameter; // TCMALLOC_SAMPLE_PARAMETER; 0 when unset
    uint64_t heap_limit;       // TCMALLOC_HEAP_LIMIT_MB, in bytes; 0 for none
    uint64_t cache_budget;     // TCMALLOC_MAX_TOTAL_THREAD_CACHE_BYTES; UINT64_MAX when unset
    double release_rate;       // TCMALLOC_RELEASE_RATE
    bool aggressive_decommit;  // TCMALLOC_AGGRESSIVE_DECOMMIT
    bool never_release;        // TCMALLOC_DISABLE_MEMORY_RELEASE

    unsigned cpu_frequency; // CPUPROFILE_FREQUENCY
    bool cpu_realtime;      // CPUPROFILE_REALTIME
    int cpu_signal;         // CPUPROFILE_TIMER_SIGNAL; 0 when unset
};

extern HH_HIDDEN struct hh_settings hh_settings;

// A bad value gets one line on standard error and leaves the default.
void hh_settings_read(void);

// As secure_getenv, which some programs replace with one that does not work before main.
const char *hh_variable(const char *name);
// The value in an entry "NAME=VALUE" of an environment, or NULL if it has another name.
const char *hh_variable_value(const char *entry, const char *name);
