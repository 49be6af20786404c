// gperftools' stacktrace.h, under its C++ names.
#include "shim/api/stacktrace.h"

#include "unwind/walk.h"

#include <hotheap/compat/gperftools/profiler.h>
#include <string.h>

int hh_stack_trace(struct hh_caller caller, const void *context, void **pcs, int capacity,
                   int skip) {
    hh_rules_start();
    return (int)hh_backtrace(context ? NULL : &caller, context, (unsigned)HH_MAX(skip, 0),
                             (uintptr_t *)pcs, (unsigned)HH_MAX(capacity, 0));
}

static int with_unknown_sizes(int *sizes, int depth) {
    memset(sizes, 0, (size_t)depth * sizeof *sizes);
    return depth;
}

HH_EXPORT int _Z13GetStackTracePPvii(void **pcs, int capacity, int skip) {
    return hh_stack_trace(HH_CALLER(), NULL, pcs, capacity, skip);
}

HH_EXPORT int _Z14GetStackFramesPPvPiii(void **pcs, int *sizes, int capacity, int skip) {
    return with_unknown_sizes(sizes, hh_stack_trace(HH_CALLER(), NULL, pcs, capacity, skip));
}

// With a context, `skip` is there to drop the handler's frames, and the walk begins beyond them.

HH_EXPORT int _Z24GetStackTraceWithContextPPviiPKv(void **pcs, int capacity, int skip,
                                                   const void *context) {
    return hh_stack_trace(HH_CALLER(), context, pcs, capacity, context ? 0 : skip);
}

HH_EXPORT int _Z25GetStackFramesWithContextPPvPiiiPKv(void **pcs, int *sizes, int capacity,
                                                      int skip, const void *context) {
    return with_unknown_sizes(
        sizes, hh_stack_trace(HH_CALLER(), context, pcs, capacity, context ? 0 : skip));
}

int ProfilerGetStackTrace(void **pcs, int capacity, int skip, const void *context) {
    return hh_stack_trace(HH_CALLER(), context, pcs, capacity, context ? 0 : skip);
}
