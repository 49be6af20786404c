/* hotheap's heap profiler, under gperftools' names. */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Dumps go to PREFIX.0001.heap and so on. Without effect while the profiler runs. */
void HeapProfilerStart(const char *prefix);
/* Writes no dump. */
void HeapProfilerStop(void);
int IsHeapProfilerRunning(void);

void HeapProfilerDump(const char *reason);
/* The text of a dump, for the caller to free. Empty unless the profiler runs. */
char *GetHeapProfile(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
