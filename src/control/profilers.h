// Starts and stops the profilers together with their files, and sees that every ending of the
// process leaves a profile.
#pragma once

#include "control/family.h"
#include "cpu/cpu.h"

// These are not for malloc or handlers.

// Once, at start-up.
void hh_profilers_start_from_environment(void);
// What either profiler needs first. It may be repeated.
void hh_profilers_prepare(void);
// False if it was already running.
bool hh_profilers_start_heap(const struct hh_series_name *name);
// Writes nothing.
void hh_profilers_stop_heap(void);
// False if it was already running or the file cannot be written. `filter` may be NULL.
bool hh_profilers_start_cpu(const struct hh_series_name *name, const struct hh_cpu_filter *filter);
// Writes the profile. False if it was not running.
bool hh_profilers_stop_cpu(void);
// In a forked child, after hh_threads_after_fork.
void hh_profilers_after_fork(void);

// These are signal-safe, and do nothing in a vfork child.

// Writes the last files. `abrupt` is for _exit, which is how children that do no work end.
void hh_profilers_finish(bool abrupt);
// Writes all files and gives up their names, for an ending that we will not see or that may fail.
void hh_profilers_save(const char *reason);
// Returns the environment to pass on. The calling thread is not sampled until exec has failed.
struct hh_environment hh_profilers_before_exec(char *const *entries);
void hh_profilers_after_failed_exec(struct hh_environment environment);
