// Where a command's result goes.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Writes a whole file or none; standard output for NULL or "-". Devices and pipes work too.
bool output_write(const char *path, const void *data, size_t size, GError **error);
