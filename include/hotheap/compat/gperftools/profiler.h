/* hotheap's CPU profiler, under gperftools' names. */
#pragma once

#include <time.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct ProfilerOptions {
    /* Optional. Runs in the signal handler of each sample, which is kept unless it returns 0. */
    int (*filter_in_thread)(void *argument);
    void *filter_in_thread_arg;
};

/* All zero while no profile is being taken. */
struct ProfilerState {
    int enabled;
    time_t start_time;
    char profile_name[1024];
    int samples_gathered;
};

/* 0 if a profile is being taken already, or `file` cannot be written. */
int ProfilerStart(const char *file);
int ProfilerStartWithOptions(const char *file, const struct ProfilerOptions *options);
/* Both write a complete file; after a flush, sampling goes on. */
void ProfilerStop(void);
void ProfilerFlush(void);

void ProfilerGetCurrentState(struct ProfilerState *state);
int ProfilingIsEnabledForAllThreads(void);

/* Never needed, as every thread is sampled. */
void ProfilerRegisterThread(void);
/* Without effect. */
void ProfilerEnable(void);
void ProfilerDisable(void);

/* The stack at which a signal arrived, from its handler's third argument. Returns the depth. */
int ProfilerGetStackTrace(void **pcs, int capacity, int skip, const void *context);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
