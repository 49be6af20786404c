// The two ways to see allocations: a sampler, which costs the fast paths one subtraction, and a
// watcher, which closes them. Either takes effect at each thread's next call.
#pragma once

#include "alloc/alloc.h"
#include "base/thread.h"

// Each request counts its size, or 1 for size 0, down from a gap; the one that passes 0 is sampled.
// A realloc is a free and a new request, wherever the block ends up.
struct hh_sampler {
    int64_t (*draw_gap)(struct hh_thread *thread);
    // Also draws the next gap. No lock is held, and allocations made here are not sampled.
    hh_note (*record)(struct hh_thread *thread, const struct hh_request *request, int64_t *gap);
    // Called before the block can be reused, even after the sampler has been taken away.
    void (*forget)(hh_note note);
    // The request took the heap this far above its highest size so far. Called as `record` is.
    void (*raised)(struct hh_thread *thread, const struct hh_request *request, size_t bytes);
};

struct hh_watcher {
    void (*allocated)(const void *block, const struct hh_request *request);
    void (*releasing)(const void *block, const struct hh_caller *caller);
};

// NULL takes it away. Setting the same sampler again makes every thread draw a new gap.
void hh_set_sampler(const struct hh_sampler *chosen);
void hh_set_watcher(const struct hh_watcher *chosen);
