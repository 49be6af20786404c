// What `hotheap run` says once its command has ended.
#pragma once

#include <time.h>

// Describes on standard error the files written since `start`, and the commands to type next.
// Either name may be NULL.
void run_summary_print(const char *heap_prefix, const char *cpu_path, struct timespec start,
                       int wait_status);
