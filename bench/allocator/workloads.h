// The workloads. Each repeats its step `count` times; bench/suites/allocator.py gives the purpose
// and the count of each.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Frees a random one of `slot_count` small blocks and allocates another in its place.
void replace_at_random(void **slots, size_t slot_count, size_t count, uint64_t *random);

void random_sizes(size_t count);
void tight_pairs(size_t count);
void trees(size_t count);
void zeroed_blocks(size_t count);
void aligned_blocks(size_t count);
void fragmentation(size_t count);

void buffers(size_t count);
void huge_blocks(size_t count);
void realloc_growth(size_t count);

void random_sizes_on_2_threads(size_t count);
void random_sizes_on_64_threads(size_t count);
void hand_off(size_t count);
void outliving_blocks(size_t count);
void thread_churn(size_t count);

void batches(size_t count);
void backlog(size_t count);
void shared_cache(size_t count);
void requests(size_t count);
