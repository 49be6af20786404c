// The formats of `hotheap export`, which `hotheap pprof` writes too.
#pragma once

#include "cli/input.h"

// Writes an opened input as "pprof", "folded", "callgrind" or "speedscope", to `path` or, for NULL,
// to standard output.
bool export_input(struct input *input, const char *format, const char *path, GError **error);
