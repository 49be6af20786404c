// A bar on standard error, drawn only on a terminal and only once work has proved to be long.
#pragma once

#include <stddef.h>

// `what` must stay valid. With a total of 0 the bar moves to and fro.
void progress_show(const char *what, size_t done, size_t total);

// Erases the bar. Call it before printing anything else.
void progress_clear(void);
