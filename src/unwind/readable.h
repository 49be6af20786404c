// Reads that cannot fault. A thread's own stack is learned once; all other memory, a fiber's stack
// for instance, may go away at any time, so the kernel is asked about it during each walk.
#pragma once

#include "base/compiler.h"

#include <string.h>

struct hh_range {
    uintptr_t start, size;
};

struct hh_readable {
    struct hh_range stack;  // the part of the thread's own stack that is known so far
    struct hh_range probed; // found readable during this walk
    uintptr_t bottom;       // the own stack is known not to reach below this
};

HH_INLINE bool hh_range_has(struct hh_range range, uintptr_t address) {
    return address - range.start < range.size;
}

HH_INLINE bool hh_ranges_overlap(struct hh_range a, struct hh_range b) {
    return hh_range_has(a, b.start) || hh_range_has(b, a.start);
}

HH_INLINE uintptr_t hh_word_at(uintptr_t address) {
    uintptr_t word;
    memcpy(&word, (const void *)address, sizeof word);
    return word;
}

// Best called once on the main thread.
void hh_readable_start(void);
// For the calling thread.
void hh_readable_init(struct hh_readable *readable);

// Whether a frame with this stack pointer is the one that the kernel started the process with.
bool hh_is_first_frame(uintptr_t sp);

// `size` is at most 4 KiB in both.
bool hh_probe(uintptr_t address, size_t size);
bool hh_can_read(struct hh_readable *readable, uintptr_t address, size_t size);

HH_INLINE bool hh_read_word(struct hh_readable *readable, uintptr_t address, uintptr_t *word) {
    if (!hh_can_read(readable, address, sizeof *word))
        return false;
    *word = hh_word_at(address);
    return true;
}
