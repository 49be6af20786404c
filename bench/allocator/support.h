// What the allocator's workloads share: seeded sizes, use of a block, and threads.
#pragma once

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { KIB = 1024, MIB = 1024 * KIB, PAGE = 4 * KIB };

__attribute__((noreturn)) void fail(const char *message);

// Calls `work` under as many frames as a real program has, which a profiler must then walk.
void call_nested(void *(*work)(void *), void *argument);
pthread_t start_thread(void *(*work)(void *), void *argument);

// Memory for a workload's own bookkeeping, zeroed and outside the heap that is measured.
void *map_table(size_t bytes);

static inline uint64_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state >> 32;
}

static inline size_t random_below(uint64_t *state, size_t limit) {
    return next_random(state) * limit >> 32;
}

// A size in [low, low << doublings). Each doubling is as likely as the next, so small sizes
// prevail.
static inline size_t random_size(uint64_t *state, size_t low, unsigned doublings) {
    size_t start = low << random_below(state, doublings);
    return start + random_below(state, start);
}

// Writes a block's header and last byte, as a constructor would. Sizes start at 16.
static inline void *initialize(void *block, size_t size) {
    if (!block)
        fail("out of memory");
    size_t header[2] = {size, ~size};
    ((char *)block)[size - 1] = 1;
    memcpy(block, header, sizeof header);
    return block;
}

static inline void *create(size_t size) {
    return initialize(malloc(size), size);
}

// Reads the header before freeing, as a destructor would. An allocator that overlaps blocks fails.
static inline void destroy(void *block) {
    const size_t *header = (const size_t *)block;
    if (header && header[0] != ~header[1])
        fail("a block lost its contents");
    free(block);
}

static inline void destroy_all(void **blocks, size_t count) {
    for (size_t i = 0; i < count; i++)
        destroy(blocks[i]);
}

// Writes to each page in a range of a block, past its header. It faults the pages in as filling
// them would, without making the workload a test of memset.
static inline void touch_pages(void *block, size_t from, size_t to) {
    for (size_t offset = from + 16; offset < to; offset += PAGE - 64)
        ((volatile char *)block)[offset] = 1;
}

#ifdef __cplusplus
}
#endif
