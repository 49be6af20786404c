// From what the user typed to profiles. Formats and compression are told apart by content.
// Errors name the file and the cause. Locations come back unnamed unless the file names them.
#pragma once

#include "model/profile.h"

// What `run` writes in a directory. As an argument, the directory stands for the first that it has.
#define RUN_HEAP_NAME "heap"
#define RUN_CPU_NAME "cpu.prof"

// Adds a file that is already in memory, such as the answer to a request, to a profile. After an
// error the profile may hold part of the file.
bool load_bytes(struct profile *profile, const char *name, GBytes *bytes, GError **error);

// The same for a file, a URL, "-" for standard input, or a dump prefix. That stands for its newest
// dump here, because the dumps of a series do not add up.
bool load_argument(struct profile *profile, const char *argument, GError **error);

// A new profile of one such argument, over `catalog`.
struct profile *load_profile(struct catalog *catalog, const char *argument, GError **error);

// The paths of the files PREFIX.NUMBER.heap[.gz|.zst], in numeric order; empty if there are none.
//
// To stream a series, load each path in turn over one catalog and free each profile when done
// with it: ids hold across the dumps, and memory follows the distinct stacks.
GPtrArray *load_series_paths(const char *prefix);

// Whether an argument is an ELF file, and so the BINARY of a command line rather than a profile.
bool load_is_binary(const char *path);
