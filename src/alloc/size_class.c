#include "alloc/size_class.h"

#include <string.h>

struct hh_classes hh_classes;

static size_t size_after(size_t size) {
    if (size < 256)
        return size + HH_MIN_ALIGNMENT;
    return size + ((size_t)1 << hh_log2(size)) / (size < 16 * HH_KIB ? 8 : 4);
}

void hh_classes_init(void) {
    size_t previous = 0;
    for (int size_class = 1; size_class < HH_CLASS_COUNT; size_class++) {
        size_t size = size_after(previous);
        hh_classes.size[size_class] = (uint32_t)size;
        if (size <= HH_SMALL_MAX)
            memset(&hh_classes.of_small[previous + 1], size_class, size - previous);
        else
            memset(&hh_classes.of_medium[previous / HH_MEDIUM_STEP + 1], size_class,
                   (size - previous) / HH_MEDIUM_STEP);
        previous = size;
    }
}

size_t hh_class_stride(size_t size_class) {
    size_t size = hh_classes.size[size_class];
    return size <= HH_SMALL_MAX ? size : HH_MIN(size & -size, HH_SLICE);
}

size_t hh_class_page_bytes(size_t size_class) {
    size_t size = hh_classes.size[size_class];
    size_t bytes = hh_align_up(size, HH_SLICE);
    while (bytes % size > bytes / 16)
        bytes += HH_SLICE;
    return bytes;
}
