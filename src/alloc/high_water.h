// The most memory that pages and large blocks have taken at once, in whole megabytes.
#pragma once

#include "base/compiler.h"

// How far this thread has raised that mark. For the caller to clear.
extern HH_HIDDEN HH_THREAD_LOCAL size_t hh_high_water_rise;

// A page or a large block has changed its size; 0 stands for none.
void hh_high_water_count(size_t old_bytes, size_t new_bytes);
