// What the exported allocation functions share.
#pragma once

#include "alloc/alloc.h"
#include "alloc/fast.h"

// Exports `target`, a function of this file, under another name. In assembly, since the two need
// not agree in type or attributes. Weak, so that perf and debuggers show the usual name.
#define HH_ALIAS(name, target) __asm__(".weak " #name "\n.set " #name ", " #target)
// For the hottest entry points: each fast path then spans as few cache lines as it can.
#define HH_HOT __attribute__((aligned(HH_CACHE_LINE)))

// The slow halves of entry points are reached by tail calls, so their caller is the program.
#define HH_REQUEST(...) (&(struct hh_request){.caller = HH_CALLER(), __VA_ARGS__})

HH_INLINE bool hh_is_power_of_two(size_t value) {
    return value && !(value & (value - 1));
}

void hh_free_slowly(void *block);

HH_INLINE void hh_free(void *block) {
    if (!hh_fast_release(block) && block)
        hh_free_slowly(block);
}

// Whether a failing malloc calls C++'s new-handler and tries again.
extern HH_HIDDEN atomic_bool hh_malloc_calls_new_handler;
