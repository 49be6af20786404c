// The calls of gperftools' malloc_extension_c.h, but for the properties.
#include "shim/allocator_api/extension.h"

#include "alloc/alloc.h"
#include "alloc/cache.h"
#include "alloc/statistics.h"
#include "alloc/store.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>

// gperftools adds the size classes when it is given this much room.
#define ROOM_FOR_CLASSES 10000
#define RULE "------------------------------------------------"

void hh_describe_heap(bool each_class, void (*line)(const char *, void *), void *context) {
    struct hh_alloc_statistics heap = hh_alloc_statistics();
    size_t metadata = hh_permanent_resident_bytes(HH_USE_METADATA);
    // Scripts look for gperftools' words.
    const struct {
        char sign;
        size_t bytes;
        const char *meaning;
    } rows[] = {
        {' ', heap.in_use, "Bytes in use by application"},
        {'+', heap.store_dirty, "Bytes in page heap freelist"},
        {'+', heap.page_free, "Bytes in central cache freelist"},
        {'+', 0, "Bytes in transfer cache freelist"},
        {'+', heap.thread_cached, "Bytes in thread cache freelists"},
        {'+', metadata, "Bytes in malloc metadata"},
        {'=', heap.mapped - heap.store_clean + metadata, "Actual memory used (physical + swap)"},
        {'+', heap.store_clean, "Bytes released to OS (aka unmapped)"},
        {'=', heap.mapped + metadata, "Virtual address space used"},
    };
    char text[128];
    line(RULE, context);
    for (size_t i = 0; i < HH_COUNT(rows); i++) {
        if (rows[i].sign == '=')
            line("MALLOC:   ------------", context);
        // Whole numbers only, so that the locale plays no part.
        size_t tenths = (rows[i].bytes * 10 + HH_MIB / 2) / HH_MIB;
        snprintf(text, sizeof text, "MALLOC: %c %12zu (%5zu.%zu MiB) %s", rows[i].sign,
                 rows[i].bytes, tenths / 10, tenths % 10, rows[i].meaning);
        line(text, context);
    }
    line(RULE, context);
    if (!each_class)
        return;
    struct hh_class_statistics classes[HH_CLASS_COUNT];
    hh_class_statistics(classes);
    for (size_t size_class = 1; size_class < HH_CLASS_COUNT; size_class++) {
        struct hh_class_statistics blocks = classes[size_class];
        snprintf(text, sizeof text, "class %3zu [ %8zu bytes ] : %12zu bytes in use; %10zu cached",
                 size_class, blocks.block_size, blocks.in_use, blocks.thread_cached);
        if (blocks.in_use || blocks.thread_cached)
            line(text, context);
    }
}

struct buffer {
    char *at;
    size_t room;
};

static void append_line(const char *text, void *context) {
    struct buffer *buffer = context;
    size_t length = hh_format(buffer->at, buffer->room, "%s\n", text);
    buffer->at += length, buffer->room -= length;
}

void MallocExtension_GetStats(char *text, int capacity) {
    struct buffer buffer = {.room = (size_t)capacity};
    buffer.at = text;
    if (capacity > 0)
        hh_describe_heap(capacity >= ROOM_FOR_CLASSES, append_line, &buffer);
}

void MallocExtension_ReleaseFreeMemory(void) {
    hh_trim();
}

void MallocExtension_ReleaseToSystem(size_t bytes) {
    hh_store_purge(hh_align_up(HH_MIN(bytes, PTRDIFF_MAX), HH_SLICE));
}

size_t MallocExtension_GetAllocatedSize(const void *block) {
    return hh_usable_size(block);
}

size_t MallocExtension_GetEstimatedAllocatedSize(size_t size) {
    return size > PTRDIFF_MAX ? size : hh_usable_size_for(size, 0);
}

MallocExtension_Ownership MallocExtension_GetOwnership(const void *block) {
    return hh_usable_size(block) ? MallocExtension_kOwned : MallocExtension_kNotOwned;
}

static struct hh_cache *own_cache(void) {
    return hh_this_thread ? HH_LOAD(hh_this_thread->parts[HH_PART_ALLOC]) : NULL;
}

size_t MallocExtension_GetThreadCacheSize(void) {
    return own_cache() ? hh_cache_bytes(own_cache()) : 0;
}

void MallocExtension_MarkThreadIdle(void) {
    if (own_cache())
        hh_cache_drain(own_cache());
}

void MallocExtension_MarkThreadTemporarilyIdle(void) {
    MallocExtension_MarkThreadIdle();
}

// A cache fills again by itself.
void MallocExtension_MarkThreadBusy(void) {}

// Only gperftools' debugging allocator has anything to say in the rest.

int MallocExtension_VerifyAllMemory(void) {
    return 1;
}

int MallocExtension_VerifyMallocMemory(const void *block) {
    (void)block;
    return 1;
}

int MallocExtension_VerifyNewMemory(const void *block)
    __attribute__((alias("MallocExtension_VerifyMallocMemory")));
int MallocExtension_VerifyArrayNewMemory(const void *block)
    __attribute__((alias("MallocExtension_VerifyMallocMemory")));

int MallocExtension_MallocMemoryStats(int *blocks, size_t *total,
                                      int histogram[kMallocExtensionHistogramSize]) {
    *blocks = 0, *total = 0;
    memset(histogram, 0, kMallocExtensionHistogramSize * sizeof *histogram);
    return 1;
}
