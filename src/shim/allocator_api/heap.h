// The heap profiler may run without files, for GetHeapSample or for a request from outside.
#pragma once

#include "base/compiler.h"

// Whether it runs and writes dumps.
bool hh_heap_has_files(void);
// Brings the profiler without files in line with hh_settings.sample_parameter.
void hh_heap_restart_sampling(void);
