#include "alloc/page_map.h"

#include "base/memory.h"

#include <sys/mman.h>
#include <sys/resource.h>

// The table takes one byte of address space for each slice, and memory only where it is written.
#define WIDEST_WINDOW ((size_t)1 << 40)

struct hh_map_leaf *_Atomic hh_map_root[1 << (HH_ADDRESS_BITS - HH_LEAF_SHIFT)];
struct hh_window hh_window;

static size_t narrowed_by_limit(size_t width, int resource) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur >= width / 16)
        return width;
    return limit.rlim_cur * 16;
}

void hh_page_map_init(void) {
    size_t width = narrowed_by_limit(narrowed_by_limit(WIDEST_WINDOW, RLIMIT_AS), RLIMIT_DATA);
    size_t slices = hh_align_up(width / HH_SLICE, hh_os_page_size());
    uint8_t *classes = hh_map(slices, 0, HH_USE_METADATA);
    if (!classes)
        return;
    hh_advise(classes, slices, MADV_NOHUGEPAGE);
    // Later mappings go below this one, or above it in the legacy layout.
    uintptr_t start = (uintptr_t)classes - HH_MIN((uintptr_t)classes, width / 4 * 3);
    hh_window = (struct hh_window){start & ~(HH_SLICE - 1), slices, classes};
}

bool hh_page_map_add_leaf(const char *address, struct hh_map_leaf *leaf) {
    struct hh_map_leaf *none = NULL;
    return atomic_compare_exchange_strong(&hh_map_root[(uintptr_t)address >> HH_LEAF_SHIFT], &none,
                                          leaf);
}

bool hh_page_map_cover(const char *start, size_t bytes) {
    size_t last = ((uintptr_t)start + bytes - 1) >> HH_LEAF_SHIFT;
    if (last >= HH_COUNT(hh_map_root))
        return false;
    for (size_t index = (uintptr_t)start >> HH_LEAF_SHIFT; index <= last; index++) {
        if (atomic_load(&hh_map_root[index]))
            continue;
        struct hh_map_leaf *leaf = hh_permanent(sizeof *leaf, HH_USE_METADATA);
        if (!leaf)
            return false;
        // The loser of a race leaves a leaf that was never touched.
        hh_page_map_add_leaf((char *)(index << HH_LEAF_SHIFT), leaf);
    }
    return true;
}

void hh_page_map_set(const char *start, size_t bytes, struct hh_page *page, size_t size_class) {
    for (const char *at = start; at < start + bytes; at += HH_SLICE) {
        *hh_page_entry(HH_LOAD(hh_map_root[(uintptr_t)at >> HH_LEAF_SHIFT]), at) = page;
        size_t slice = hh_window_slice(&hh_window, at);
        if (slice < hh_window.slices)
            hh_window.classes[slice] = (uint8_t)size_class;
    }
}
