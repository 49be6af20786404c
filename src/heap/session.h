// What the profiler's files share about the run from its last start.
#pragma once

#include "base/compiler.h"

struct hh_session {
    atomic_bool running;
    _Atomic uint64_t sample; // as in hh_settings
    _Atomic uint64_t id;     // `# run:`
    _Atomic uint64_t start;  // since the Unix epoch
    _Atomic uint32_t dumps;  // ever begun, to any destination: the clock of births
    _Atomic uint32_t dumps_before_run;
    _Atomic uint64_t unrecorded; // samples lost for want of memory
};

extern HH_HIDDEN struct hh_session hh_session;
