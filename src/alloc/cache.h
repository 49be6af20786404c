// A thread's cache: for each class, a stack of pointers to free blocks. It takes blocks whoever
// allocated them, so the fast paths need no atomic operation and no test of ownership.
// Sampled blocks live on pages of their own and have bins of their own, after the plain ones.
#pragma once

#include "alloc/page_map.h"
#include "base/lock.h"
#include "base/thread.h"

#define HH_BIN_COUNT (2 * HH_CLASS_COUNT)
// Null entries below each stack: malloc finds one when it is empty, and free looks this far back.
#define HH_BIN_FLOOR 2

struct hh_bin {
    void **_Atomic bottom;
    struct hh_shelf *shelf;
    uint16_t slots;    // the stack has room for this many
    uint16_t capacity; // and may hold this many
    enum { HH_WAS_UNUSED, HH_WAS_EMPTY, HH_WAS_FULL } last_miss : 8;
};

// Written by its thread alone; others read `top` and `bottom` for statistics.
struct hh_cache {
    int64_t countdown; // bytes until the next sample; negative while one is due
    struct hh_window window;
    void **_Atomic top[HH_BIN_COUNT];
    void **limit[HH_BIN_COUNT];
    uint64_t stride_reciprocal[HH_CLASS_COUNT]; // 2^64 / stride, rounded up

    struct hh_bin bins[HH_BIN_COUNT];
    struct hh_thread *thread;
    uint64_t span;     // of time, in which it last missed
    unsigned openings; // of bins for large classes, in that span of time
    unsigned youth;    // small requests that are still to be served from the common shelves
    unsigned round;    // of recalls, when this cache last answered one
    struct hh_cache *_Atomic *anchor; // its thread's hh_fast_cache; guarded by the caches' lock
    _Atomic bool parked; // holds blocks for the next thread, and is guarded by that lock until then
};

// What the fast paths use: the thread's cache, or a shared one in which every test fails. Another
// thread may set it to the latter, which sends this one to the slow paths.
extern HH_HIDDEN HH_THREAD_LOCAL struct hh_cache *_Atomic hh_fast_cache;
extern HH_HIDDEN struct hh_cache hh_no_cache;

extern HH_HIDDEN struct hh_lock hh_caches_lock;

// Sets up the tables that all threads share. May be repeated.
void hh_caches_init(void);
// Creates it if need be. NULL without memory.
struct hh_cache *hh_cache_of(struct hh_thread *thread);

// Makes every thread's next call take the slow path, with a `round` that is out of date.
void hh_caches_recall(void);
unsigned hh_caches_round(void);
// Points the calling thread's fast paths at its cache, unless a recall has come since `round`.
void hh_cache_resume(struct hh_cache *cache);

// Returns every block to its page.
void hh_cache_drain(struct hh_cache *cache);
// The same for the caches that ended threads have left.
void hh_caches_drain_parked(void);
size_t hh_cache_class_bytes(const struct hh_cache *cache, size_t size_class);
size_t hh_cache_bytes(const struct hh_cache *cache);
