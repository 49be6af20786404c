// The line that begins a sample in the output of `perf script`. Any of its fields may be left out:
//
//     COMMAND PID/TID [CPU] TIME: PERIOD EVENT: TRACE ADDRESS SYMBOL (OBJECT)
#pragma once

#include "format/span.h"

// What is missing is empty, or 0.
struct perf_heading {
    struct span command, event;
    uint64_t period;
    bool has_time, has_pid;
    struct span trace; // all that follows the fields above
    struct span frame; // the end of that, from the address on; there is none before a call chain
};

struct perf_heading perf_heading_parse(struct span line);
