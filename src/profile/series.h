// The names under which hh_write_file writes. Signal-safe.
#pragma once

#include "base/compiler.h"

enum hh_series { HH_SERIES_HEAP, HH_SERIES_CPU, HH_SERIES_COUNT };

// How far a series has got, to be carried across exec. 0 before it has begun.
typedef uint64_t hh_series_progress;

struct hh_series_name {
    const char *name;
    const char *directory; // for a relative name; NULL for the working directory
    const char *rank;      // a suffix; may be NULL
    bool with_pid;
    bool child;          // touches the disk only when it has something to write
    bool numbered;       // CPU: NAME.0, NAME.1, ...
    bool delete_earlier; // rather than move an earlier run's files
    hh_series_progress progress;
};

// Fixes the path, takes the name and clears an earlier run's files away. If another process has the
// name, adds _PID. Returns false, after a message, if nothing can be written there for now; each
// later file is still tried. Heap dumps go on counting from those of an earlier name.
bool hh_series_open(enum hh_series which, const struct hh_series_name *name);
// Makes the next file cheaper, when one of the two calls below will follow it.
void hh_series_expect_last(enum hh_series which);
// Nothing more is written.
void hh_series_close(enum hh_series which);
// Gives up the name, as exec is near. A later file takes it again.
hh_series_progress hh_series_release(enum hh_series which);

// Moves on to the next NAME.N.
void hh_series_advance(enum hh_series which);
// NAME, spelt as it was given, with its suffixes. Empty when closed.
const char *hh_series_shown_name(enum hh_series which);
// The path of the last dump or CPU profile, or "". It needs HH_PATH_ROOM bytes.
void hh_series_last_path(enum hh_series which, char *path);
// Whether this process has written any file.
bool hh_series_any_written(void);

// In a forked child, which writes NAME_PID from the start, or nothing.
void hh_series_after_fork(bool keep_writing);
