// The heap profiler may run without files, for GetHeapSample or for a request from outside.
#pragma once

// Brings the profiler without files in line with hh_settings.sample_parameter.
void hh_heap_restart_sampling(void);
