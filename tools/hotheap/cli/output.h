// Where a command's result goes: a file that appears whole or not at all, or standard output for
// the path NULL or "-". Devices and pipes work too.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

bool output_write(const char *path, const void *data, size_t size, GError **error);

// For a result that is too large to hold. `print` need not check for errors.
bool output_stream(const char *path, void (*print)(FILE *file, void *context), void *context,
                   GError **error);
