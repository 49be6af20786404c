// The environment variables, read once at start-up.
#pragma once

#include "base/compiler.h"

// Any other value of `sample` is a mean interval in bytes.
enum { HH_SAMPLE_AUTO = 0, HH_SAMPLE_EXACT = 1 };

#define HH_MAX_DEPTH 4096

struct hh_settings {
    int verbosity;   // PERFTOOLS_VERBOSE
    uint64_t sample; // HOTHEAP_SAMPLE
    uint64_t seed;   // HOTHEAP_SEED: makes heap sampling repeatable; 0 when unset
    unsigned depth;  // HOTHEAP_DEPTH

    // HEAP_PROFILE_*_INTERVAL, in bytes; 0 disables.
    uint64_t allocation_interval, deallocation_interval, inuse_interval;
    bool allocation_interval_set; // by the user, so it is obeyed however often it fires
};

extern HH_HIDDEN struct hh_settings hh_settings;
