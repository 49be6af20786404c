// Has a process's profiles put in files.
#pragma once

#include "serve/control.h"

// Each returns the absolute path of the file, to be freed. A profiler that HEAPPROFILE or
// CPUPROFILE started writes its own; otherwise the file goes in DIRECTORY/HOSTNAME, and none is
// lost to it.

// PROGRAM.PID.0001.heap, 0002, ...
char *save_heap(struct control *control, const char *directory, GError **error);

// Stops the CPU profiler and writes PROGRAM.prof. An earlier one becomes PROGRAM.prof.1, 2, ...
char *save_cpu(struct control *control, const char *directory, GError **error);

// Starts the profile that save_cpu ends, and has the process keep that file up to date meanwhile.
// Returns the process's status.
GBytes *save_begin_cpu(struct control *control, const char *directory, GError **error);
