// glibc's calls for looking at the heap and tuning it, answered from ours.
#include "alloc/statistics.h"
#include "shim/malloc/entry.h"

#include <errno.h>
#include <malloc.h>
#include <stdio.h>

HH_EXPORT struct mallinfo2 mallinfo2(void) {
    struct hh_alloc_statistics heap = hh_alloc_statistics();
    size_t used = heap.in_use - HH_MIN(heap.in_use, heap.own_mapping_bytes);
    size_t unused = heap.thread_cached + heap.page_free + heap.store_dirty;
    return (struct mallinfo2){
        .arena = used + unused,
        .hblks = heap.own_mappings,
        .hblkhd = heap.own_mapping_bytes,
        .fsmblks = heap.thread_cached,
        .uordblks = used,
        .fordblks = unused,
        .keepcost = heap.store_dirty,
    };
}

// As in glibc, the fields wrap around.
HH_EXPORT struct mallinfo mallinfo(void) {
    struct mallinfo2 wide = mallinfo2();
    return (struct mallinfo){
        .arena = (int)wide.arena,
        .hblks = (int)wide.hblks,
        .hblkhd = (int)wide.hblkhd,
        .fsmblks = (int)wide.fsmblks,
        .uordblks = (int)wide.uordblks,
        .fordblks = (int)wide.fordblks,
        .keepcost = (int)wide.keepcost,
    };
}

HH_EXPORT void malloc_stats(void) {
    struct mallinfo2 heap = mallinfo2();
    fprintf(stderr,
            "Arena 0:\nsystem bytes     = %10zu\nin use bytes     = %10zu\n"
            "Total (incl. mmap):\nsystem bytes     = %10zu\nin use bytes     = %10zu\n"
            "mmap regions     = %10zu\nmmap bytes       = %10zu\n",
            heap.arena, heap.uordblks, heap.arena + heap.hblkhd, heap.uordblks + heap.hblkhd,
            heap.hblks, heap.hblkhd);
}

HH_EXPORT int malloc_info(int options, FILE *stream) {
    if (options != 0)
        return EINVAL;
    struct mallinfo2 heap = mallinfo2();
    fprintf(stream,
            "<malloc version=\"1\">\n<total type=\"fast\" size=\"%zu\"/>\n"
            "<total type=\"rest\" size=\"%zu\"/>\n"
            "<total type=\"mmap\" count=\"%zu\" size=\"%zu\"/>\n"
            "<system type=\"current\" size=\"%zu\"/>\n"
            "<aspace type=\"total\" size=\"%zu\"/>\n</malloc>\n",
            heap.fsmblks, heap.fordblks - heap.fsmblks, heap.hblks, heap.hblkhd, heap.arena,
            hh_alloc_statistics().mapped - heap.hblkhd);
    return 0;
}

HH_EXPORT int malloc_trim(size_t pad) {
    (void)pad;
    return hh_trim() > 0;
}

// glibc's parameters describe its own design. Like gperftools, accept them and change nothing.
HH_EXPORT int mallopt(int parameter, int value) {
    (void)parameter, (void)value;
    return 1;
}

HH_ALIAS(__libc_mallinfo, mallinfo);
HH_ALIAS(__libc_mallopt, mallopt);
HH_ALIAS(tc_mallinfo, mallinfo);
HH_ALIAS(tc_mallinfo2, mallinfo2);
HH_ALIAS(tc_malloc_stats, malloc_stats);
HH_ALIAS(tc_mallopt, mallopt);
