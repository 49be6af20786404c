#include "heap/resident.h"

#include "alloc/statistics.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/residency.h"

struct process_memory {
    uint64_t resident, files;
};

// Zeros without /proc.
static struct process_memory read_statm(void) {
    char text[128];
    uint64_t pages[3] = {0}; // size, resident, shared
    int descriptor = hh_open("/proc/self/statm", O_RDONLY, 0);
    long length = descriptor < 0 ? 0 : HH_SYSCALL(SYS_read, descriptor, text, sizeof text);
    if (descriptor >= 0)
        hh_close(descriptor);
    size_t field = 0;
    for (long i = 0; i < length && field < HH_COUNT(pages); i++) {
        if (text[i] == ' ')
            field++;
        else
            pages[field] = pages[field] * 10 + (uint64_t)(text[i] - '0');
    }
    return (struct process_memory){pages[1] * hh_os_page_size(), pages[2] * hh_os_page_size()};
}

// Takes up to `wanted` bytes from what is left to explain.
static uint64_t explain(uint64_t *left, uint64_t wanted) {
    uint64_t part = HH_MIN(*left, wanted);
    *left -= part;
    return part;
}

void hh_write_resident(struct hh_output *out, uint64_t live) {
    struct hh_alloc_statistics heap = hh_alloc_statistics();
    uint64_t in_heap = hh_alloc_resident_bytes();
    uint64_t metadata = hh_permanent_resident_bytes(HH_USE_METADATA);
    uint64_t profiler = hh_permanent_resident_bytes(HH_USE_PROFILER);
    if (!hh_residency_is_known()) {
        hh_output_print(out, "# note: in this sandbox, untouched memory counts as resident\n");
        in_heap = heap.mapped - heap.store_clean;
    }
    struct process_memory process = read_statm();
    if (!process.resident) {
        hh_output_print(out,
                        "# note: without /proc, resident memory outside the heap is unknown\n");
        process.resident = in_heap + metadata + profiler;
    }
    // The kernel says how much of the heap is resident, but not whose bytes those are. Blocks that
    // were never touched therefore shorten the later parts first.
    uint64_t left = process.resident, files = explain(&left, process.files);
    in_heap = explain(&left, in_heap);
    metadata = explain(&left, metadata);
    profiler = explain(&left, profiler);
    uint64_t in_use = explain(&in_heap, heap.in_use);
    live = explain(&in_use, live);
    uint64_t cached = explain(&in_heap, heap.thread_cached + heap.store_dirty);
    hh_output_print(
        out,
        "# memory: rss=%lu live=%lu rounding=%lu cached=%lu fragmented=%lu metadata=%lu "
        "profiler=%lu anonymous=%lu files=%lu\n",
        process.resident, live, in_use, cached, in_heap, metadata, profiler, left, files);
}
