// A cache from a return address to its site and, in the usual case, its whole rule, so that a step
// costs one line of cache. An entry is written without a lock: its first word is the key XOR the
// second, so half of one entry and half of another match nothing.
#pragma once

#include "unwind/arch.h"
#include "unwind/site.h"

// In the low bits of a site's id.
enum {
    HH_SHORTCUT_FROM_FP = 1,
    HH_SHORTCUT_SAVES_FP = 2,
    HH_SHORTCUT_FITS = 4, // otherwise the step needs the site's own rule
};

// As a plain rule whose slots lie between the register that it starts from and the CFA.
union hh_shortcut {
    uint64_t word;
    struct {
        uint32_t site_and_flags; // 0 if the address is not code, which an empty entry says of 0
        uint16_t cfa_offset;
        int16_t fp_offset;
    };
};

struct hh_shortcut_entry {
    _Atomic uint64_t check, shortcut;
};

extern HH_HIDDEN struct hh_shortcut_entry hh_shortcuts[1 << 13];

HH_INLINE size_t hh_shortcut_index(uintptr_t pc) {
    return (pc ^ pc >> 13) % HH_COUNT(hh_shortcuts);
}

HH_INLINE bool hh_shortcut_in(size_t index, uintptr_t pc, union hh_shortcut *shortcut) {
    shortcut->word = atomic_load_explicit(&hh_shortcuts[index].shortcut, memory_order_acquire);
    return (HH_LOAD(hh_shortcuts[index].check) ^ shortcut->word) == pc;
}

union hh_shortcut hh_shortcut_search(uintptr_t pc);

// `pc` is a frame's address plus 1. As for hh_site_at, the frame is the calling thread's.
HH_INLINE union hh_shortcut hh_shortcut_at(uintptr_t pc) {
    union hh_shortcut shortcut;
    return HH_LIKELY(hh_shortcut_in(hh_shortcut_index(pc), pc, &shortcut)) ? shortcut
                                                                           : hh_shortcut_search(pc);
}

HH_INLINE uint32_t hh_shortcut_site(union hh_shortcut shortcut) {
    return shortcut.site_and_flags & -(uint32_t)HH_SITE_ID_STEP;
}

HH_INLINE intptr_t hh_shortcut_pc_offset(union hh_shortcut shortcut) {
    return hh_usual_pc_offset(shortcut.fp_offset, shortcut.site_and_flags & HH_SHORTCUT_SAVES_FP);
}

void hh_shortcut_forget(uintptr_t pc);
