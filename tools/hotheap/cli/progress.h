// A bar on standard error, drawn only on a terminal and only once work has proved to be long.
#pragma once

#include <stddef.h>

void progress_show(const char *what, size_t done, size_t total);

// Erases the bar. Call it before printing anything else.
void progress_clear(void);
