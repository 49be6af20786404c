/* Functions that hotheap calls for every allocation and release, under gperftools' names. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Called after allocating, with NULL if that failed, and before releasing. */
typedef void (*MallocHook_NewHook)(const void *block, size_t size);
typedef void (*MallocHook_DeleteHook)(const void *block);

/* There is room for seven of each kind. 0 if it is full, or the hook to remove is not there. */
int MallocHook_AddNewHook(MallocHook_NewHook hook);
int MallocHook_RemoveNewHook(MallocHook_NewHook hook);
int MallocHook_AddDeleteHook(MallocHook_DeleteHook hook);
int MallocHook_RemoveDeleteHook(MallocHook_DeleteHook hook);

/* An eighth place. Each returns what was in it. */
MallocHook_NewHook MallocHook_SetNewHook(MallocHook_NewHook hook);
MallocHook_DeleteHook MallocHook_SetDeleteHook(MallocHook_DeleteHook hook);

/* In a hook: the stack of the code that called the allocator. Returns the depth. */
int MallocHook_GetCallerStackTrace(void **pcs, int capacity, int skip);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
