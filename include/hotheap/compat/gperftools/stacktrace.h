/* hotheap's stack walker, under gperftools' C++ names. Safe in a signal handler.
 *
 * Each stores return addresses, innermost first, and returns how many. The first is in the function
 * that makes the call, unless `skip` leaves frames out; with a signal handler's `context` it is the
 * interrupted instruction. `sizes` is filled with 0, which means unknown. */
#pragma once

#pragma GCC visibility push(default)

int GetStackTrace(void **pcs, int capacity, int skip);
int GetStackTraceWithContext(void **pcs, int capacity, int skip, const void *context);
int GetStackFrames(void **pcs, int *sizes, int capacity, int skip);
int GetStackFramesWithContext(void **pcs, int *sizes, int capacity, int skip, const void *context);

#pragma GCC visibility pop
