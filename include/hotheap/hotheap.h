/* Starts and stops hotheap's profilers from inside a program, and asks about its heap.
 *
 * Link with `pkg-config --libs hotheap`; `hotheap_cpu` has only the hotheap_cpu_ calls. Any thread
 * may make these calls, but no signal handler. A failure's cause goes to standard error. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Samples all threads. False if that is under way already, or `file` cannot be written. */
bool hotheap_cpu_start(const char *file);
/* Writes the whole profile so far, and goes on. False if no file was written. */
bool hotheap_cpu_dump(void);
/* Writes the profile. False if there was none running. */
bool hotheap_cpu_stop(void);

/* Profiles the allocations from now on. False if that is under way already. */
bool hotheap_heap_start(const char *prefix);
/* Writes the next PREFIX.NNNN.heap. `reason` goes in the file and may be NULL. False if no file
 * was written. */
bool hotheap_heap_dump(const char *reason);
/* Writes a last dump. False if no file was written. */
bool hotheap_heap_stop(void);

/* In bytes. The first five add up to `mapped`, exactly so while no other thread allocates. */
struct hotheap_heap_statistics {
    size_t in_use;        /* by the program, with each block rounded up to its usable size */
    size_t thread_cached; /* free, in the threads' caches */
    size_t fragmented;    /* free, on pages that also hold blocks in use */
    size_t retained;      /* free pages that are kept for reuse */
    size_t released;      /* address space with no memory behind it */
    size_t mapped;
};

struct hotheap_heap_statistics hotheap_heap_measure(void);
/* Gives free memory back to the kernel, and returns how many bytes that was. */
size_t hotheap_heap_release(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
