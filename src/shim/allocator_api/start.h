#pragma once

// At start-up, after the profilers: obeys the variables that are about the allocator.
void hh_allocator_api_start(void);
