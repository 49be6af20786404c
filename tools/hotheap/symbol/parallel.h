#pragma once

#include <stddef.h>

// Calls `work` on each element of an array, first ones first, on as many threads as there are
// processors. Returns when all are done.
void parallel_each(void *array, size_t count, size_t element_size, void (*work)(void *element));
