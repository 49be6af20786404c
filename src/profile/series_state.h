// What naming files (series.c) and writing them (write_file.c) share. Guarded by the writer's lock.
#pragma once

#include "profile/output.h"
#include "profile/place.h"
#include "profile/series.h"

struct series {
    bool open, numbered, delete_earlier;
    unsigned variant;
    unsigned next;     // the number of the next file
    unsigned first;    // that of the first dump under this name, which is always kept
    bool begun;        // what is there under this name is this process's
    bool follows_exec; // and the peak or CPU file is that of the program that it ran before
    struct hh_claim claim;
    _Atomic bool leaving;  // the name is given up with the next dump or CPU file
    bool is_stream;        // all files go to the name itself
    struct stat stream;    // what the name stood for at the start
    bool written;          // by this process
    int reported_error;    // told once
    size_t shown_at, stem; // offsets in `name`: after the directory that we added, and before _PID
    char name[HH_PATH_ROOM];
    char last_path[HH_PATH_ROOM]; // of the last dump or CPU profile written
};

extern HH_HIDDEN struct series hh_all_series[HH_SERIES_COUNT];

// Checks the directory, and takes the name if that has not been done. 0 or a negated error number.
int hh_series_prepare(struct series *series);

void hh_series_file_path(char path[HH_PATH_ROOM], const struct series *series, enum hh_file file,
                         unsigned number);
void hh_series_hidden_path(char path[HH_PATH_ROOM], const struct series *series,
                           const char *extension);

// One line, unless this error was the last one told. `cpu_failure` begins it for a CPU profile.
void hh_series_report(struct series *series, enum hh_file file, int error, const char *cpu_failure);
