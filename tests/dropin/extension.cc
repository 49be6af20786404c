// A user of gperftools' C++ headers.
#include "dropin/work.h"

#include <fstream>
#include <gperftools/heap-profiler.h>
#include <gperftools/malloc_extension.h>
#include <gperftools/malloc_hook.h>
#include <gperftools/stacktrace.h>
#include <gperftools/tcmalloc.h>

static void *volatile kept;

static void members() {
    MallocExtension::Initialize();
    MallocExtension &heap = *MallocExtension::instance();
    size_t before, after;
    CHECK(heap.GetNumericProperty("generic.current_allocated_bytes", &before));
    char *block = new char[4 * MIB];
    CHECK(heap.GetNumericProperty("generic.current_allocated_bytes", &after));
    FACT(after - before);
    FACT(heap.GetAllocatedSize(block)), FACT(heap.GetEstimatedAllocatedSize(4 * MIB - 1));
    FACT(heap.GetOwnership(block)), FACT(heap.GetOwnership(&before));
    FACT(heap.VerifyAllMemory() && heap.VerifyArrayNewMemory(block));
    FACT(heap.GetMemoryReleaseRate() * 10);
    heap.SetMemoryReleaseRate(0);
    FACT(heap.GetMemoryReleaseRate() * 10);
    delete[] block;
    std::vector<MallocExtension::FreeListInfo> lists(3);
    heap.GetFreeListSizes(&lists);
    size_t in_pages = 0;
    for (const auto &list : lists)
        in_pages +=
            strstr(list.type, "page") || strstr(list.type, "large") ? list.total_bytes_free : 0;
    FACT(in_pages >= 4 * MIB);
    heap.ReleaseToSystem(1);
    heap.ReleaseFreeMemory();
    FACT(heap.GetNumericProperty("tcmalloc.pageheap_free_bytes", &after) && after == 0);
    FACT(heap.SetNumericProperty("tcmalloc.aggressive_memory_decommit", 1));
    FACT(heap.GetNumericProperty("tcmalloc.aggressive_memory_decommit", &after) && after == 1);
    delete static_cast<int *>(kept = new int);
    FACT(heap.GetThreadCacheSize() > 0);
    heap.MarkThreadTemporarilyIdle();
    heap.MarkThreadIdle();
    FACT(heap.GetThreadCacheSize());
    heap.MarkThreadBusy();
    char text[2000];
    heap.GetStats(text, sizeof text);
    FACT(strstr(text, "Actual memory used") != nullptr);
    int blocks = 1, histogram[kMallocHistogramSize];
    FACT(heap.MallocMemoryStats(&blocks, &after, histogram) && blocks == 0);
}

NAMED void hoard() {
    for (int i = 0; i < 16384; i++)
        kept = new char[2048];
}

static void heap_sample() {
    FACT(IsHeapProfilerRunning());
    // Sampling goes on after the profiler has had its turn.
    if (scenario_arguments[0]) {
        HeapProfilerStart("between");
        HeapProfilerStop();
    }
    // gperftools takes no sample in a thread's first 16 MiB.
    free(kept = malloc(17 * MIB));
    hoard();
    std::string text = "kept";
    MallocExtension::instance()->GetHeapSample(&text);
    CHECK(text.compare(0, 4, "kept") == 0);
    std::ofstream("sample") << text.substr(4);
    text.clear();
    MallocExtension::instance()->GetHeapGrowthStacks(&text);
    std::ofstream("growth") << text;
}

static int news, handled;

static void count_new(const void *, size_t) {
    news++;
}

static void give_up() {
    handled++;
    std::set_new_handler(nullptr);
}

static void operators() {
    CHECK(MallocHook::AddNewHook(count_new));
    tc_delete(tc_new(10));
    tc_deletearray_sized(tc_newarray_nothrow(10, std::nothrow), 10);
    tc_delete_aligned(tc_new_aligned(10, std::align_val_t(128)), std::align_val_t(128));
    delete static_cast<int *>(kept = new int);
    CHECK(MallocHook::RemoveNewHook(count_new));
    FACT(news);
    volatile size_t vast = SIZE_MAX / 4;
    std::set_new_handler(give_up);
    FACT(tc_malloc(vast) == nullptr && handled == 0);
    FACT(tc_set_new_mode(1));
    FACT(tc_malloc_skip_new_handler(vast) == nullptr && handled == 0);
    FACT(tc_malloc(vast) == nullptr && handled == 1);
    FACT(tc_set_new_mode(0));
}

static void *pcs[3][8];
static int depths[3], frame_sizes[8];

NAMED void inner() {
    depths[0] = GetStackTrace(pcs[0], 2, 0);
    depths[1] = GetStackTrace(pcs[1], 8, 1);
    depths[2] = GetStackFrames(pcs[2], frame_sizes, 2, 0);
}

NAMED void outer() {
    inner();
}

static void stacks() {
    outer();
    FACT(depths[0]), FACT(depths[1] > 2), FACT(depths[2]);
    FACT(IS_IN(inner, pcs[0][0]) && IS_IN(outer, pcs[0][1]));
    FACT(pcs[1][0] == pcs[0][1] && pcs[2][1] == pcs[0][1]);
}

SCENARIO_MAIN(SCENARIO(members), SCENARIO(heap_sample), SCENARIO(operators), SCENARIO(stacks))
