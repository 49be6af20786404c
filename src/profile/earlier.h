// What an earlier run has left under a name. Only inside a job of the writer.
#pragma once

#include "base/compiler.h"

enum hh_earlier_files {
    HH_EARLIER_HEAP,         // NAME.0001.heap, NAME.0001.heap.zst, NAME.peak, NAME.peak.exec1
    HH_EARLIER_CPU,          // NAME, NAME.exec1
    HH_EARLIER_NUMBERED_CPU, // NAME.0, NAME.0.exec1
};

// Whether the first file of such a run is there, which is quicker than reading the directory.
bool hh_earlier_run_began(const char *name, enum hh_earlier_files files);

// Moves them to a new directory NAME.old-TIMESTAMP, or deletes them. Returns 0, or a negated error
// number if one had to stay.
int hh_earlier_run_clear(const char *name, enum hh_earlier_files files, bool delete);

// Renames a file that this process wrote before exec to PATH.exec1, or the next free number.
void hh_earlier_image_keep(const char *path);
