/* Measures and tunes hotheap's allocator, under gperftools' names. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Each returns 0 for a name that it does not know. docs/howto/migrate.md lists the names. */
int MallocExtension_GetNumericProperty(const char *name, size_t *value);
int MallocExtension_SetNumericProperty(const char *name, size_t value);
/* A table for people to read, cut to fit. */
void MallocExtension_GetStats(char *text, int capacity);

/* Give all free memory, or this much of it, back to the kernel. */
void MallocExtension_ReleaseFreeMemory(void);
void MallocExtension_ReleaseToSystem(size_t bytes);
/* At a rate of 0, free memory goes back only on request. */
void MallocExtension_SetMemoryReleaseRate(double rate);
double MallocExtension_GetMemoryReleaseRate(void);

/* The usable size of a block, and the one that a request would get. */
size_t MallocExtension_GetAllocatedSize(const void *block);
size_t MallocExtension_GetEstimatedAllocatedSize(size_t size);

typedef enum {
    MallocExtension_kUnknownOwnership,
    MallocExtension_kOwned,
    MallocExtension_kNotOwned
} MallocExtension_Ownership;

MallocExtension_Ownership MallocExtension_GetOwnership(const void *block);

/* The free bytes in the calling thread's cache, which being idle empties. */
size_t MallocExtension_GetThreadCacheSize(void);
void MallocExtension_MarkThreadIdle(void);
void MallocExtension_MarkThreadTemporarilyIdle(void);
void MallocExtension_MarkThreadBusy(void);

/* These belong to gperftools' debugging allocator. Here they check nothing and return 1. */
#define kMallocExtensionHistogramSize 64
int MallocExtension_VerifyAllMemory(void);
int MallocExtension_VerifyNewMemory(const void *block);
int MallocExtension_VerifyArrayNewMemory(const void *block);
int MallocExtension_VerifyMallocMemory(const void *block);
int MallocExtension_MallocMemoryStats(int *blocks, size_t *total,
                                      int histogram[kMallocExtensionHistogramSize]);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
