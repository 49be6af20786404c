// A copy of the rows for the writer, so that a file's totals are the sums of its rows although
// other threads go on. It needs no fresh memory.
#pragma once

#include "heap/rows.h"

struct hh_snapshot {
    hh_row first, end;
    struct hh_row_snapshot total;
};

// Fills each row's hh_row_snapshot and `line`.
struct hh_snapshot hh_snapshot_take(bool live_only);

struct hh_row_moments {
    double object_variance, byte_variance, timed, microseconds, short_lived;
};

struct hh_row_moments hh_row_moments(struct hh_row_place place);

// Changes nothing, so any thread may call it.
uint64_t hh_rows_live_bytes(void);
