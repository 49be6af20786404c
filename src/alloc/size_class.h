// Block sizes: steps of 16 bytes up to 256, then eight classes for each doubling up to 16 KiB and
// four up to 256 KiB. Class 0 stands for "none" and fails the fast paths' usual tests.
#pragma once

#include "base/compiler.h"

// The unit in which address space is handed out: a multiple of every supported page size.
#define HH_SLICE_SHIFT 16
#define HH_SLICE ((size_t)1 << HH_SLICE_SHIFT)

#define HH_MIN_ALIGNMENT 16
#define HH_SMALL_MAX HH_KIB
#define HH_CLASS_MAX (256 * HH_KIB)
#define HH_CLASS_COUNT 81
#define HH_MEDIUM_STEP 128

struct hh_classes {
    uint8_t of_small[HH_SMALL_MAX + 1]; // size 0 has class 0
    uint8_t of_medium[HH_CLASS_MAX / HH_MEDIUM_STEP + 1];
    uint32_t size[HH_CLASS_COUNT];
};

// All zero until hh_classes_init, which runs before the first thread gets a cache.
extern HH_HIDDEN struct hh_classes hh_classes;

void hh_classes_init(void);

HH_INLINE size_t hh_class_of(size_t size) {
    if (HH_LIKELY(size <= HH_SMALL_MAX))
        return hh_classes.of_small[size];
    if (HH_LIKELY(size <= HH_CLASS_MAX))
        return hh_classes.of_medium[(size + HH_MEDIUM_STEP - 1) / HH_MEDIUM_STEP];
    return 0;
}

// `alignment` is a power of two. Rounding up is enough, as class sizes have few significant bits.
HH_INLINE size_t hh_class_of_aligned(size_t size, size_t alignment) {
    return alignment <= HH_SLICE ? hh_class_of(((size - 1) | (alignment - 1)) + 1) : 0;
}

// Every block's address is a multiple of this. For small classes it is the size itself, so free
// can tell a block from a pointer into one without looking at the page.
size_t hh_class_stride(size_t size_class);

size_t hh_class_page_bytes(size_t size_class);
