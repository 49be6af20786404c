// The CPU profiler's calls: ours, and those of gperftools' profiler.h.
#include "base/clock.h"
#include "base/text.h"
#include "shim/api/owner.h"
#include "shim/process/wrapper.h"

#include <dlfcn.h>
#include <hotheap/compat/gperftools/profiler.h>
#include <hotheap/hotheap.h>
#include <limits.h>
#include <string.h>

bool hotheap_cpu_start(const char *file) {
    return hh_owner()->start_cpu(file, NULL);
}

bool hotheap_cpu_dump(void) {
    return hh_owner()->save_cpu();
}

bool hotheap_cpu_stop(void) {
    return hh_owner()->stop_cpu();
}

int ProfilerStart(const char *file) {
    return hh_owner()->start_cpu(file, NULL);
}

int ProfilerStartWithOptions(const char *file, const struct ProfilerOptions *options) {
    struct hh_cpu_filter filter = {0};
    if (options)
        filter = (struct hh_cpu_filter){options->filter_in_thread, options->filter_in_thread_arg};
    return hh_owner()->start_cpu(file, &filter);
}

void ProfilerStop(void) {
    hh_owner()->stop_cpu();
}

void ProfilerFlush(void) {
    hh_owner()->save_cpu();
}

void ProfilerGetCurrentState(struct ProfilerState *state) {
    const char *file;
    struct hh_cpu_state cpu = hh_owner()->cpu_state(&file);
    *state = (struct ProfilerState){.enabled = cpu.running};
    if (cpu.running) {
        state->start_time = (time_t)(cpu.start_time / HH_SECOND);
        state->samples_gathered = (int)HH_MIN(cpu.samples, INT_MAX);
        hh_format(state->profile_name, sizeof state->profile_name, "%s", file);
    }
}

int ProfilingIsEnabledForAllThreads(void) {
    return hh_owner()->cpu_state(&(const char *){0}).running;
}

void ProfilerRegisterThread(void) {
    hh_owner()->register_thread();
}

// They do nothing in gperftools either.
void ProfilerEnable(void) {}
void ProfilerDisable(void) {}

// Where we are preloaded over gperftools itself, this is how it asks for HEAPPROFILE and
// CPUPROFILE. Told that they are unset, it leaves the files, and the variables' values, to us.
HH_EXPORT bool _Z20GetUniquePathFromEnvPKcPc(const char *variable, char *path) {
    bool ours = strcmp(variable, "CPUPROFILE") == 0 || hh_has_allocator;
    bool (*next)(const char *, char *) = ours ? NULL : dlsym(RTLD_NEXT, __func__);
    return next && next(variable, path);
}
