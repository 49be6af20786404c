// gperftools' C++ class MallocExtension, laid out by hand after the Itanium ABI, so that the
// library needs no C++ runtime.
#include "alloc/size_class.h"
#include "alloc/statistics.h"
#include "base/message.h"
#include "heap/heap.h"
#include "shim/allocator_api/extension.h"
#include "shim/malloc/cxx_runtime.h"
#include "shim/malloc/entry.h"

#include <string.h>

#define STRING_APPEND _ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE6appendEPKcm
#define QUOTED(name) #name
#define NAME_OF(macro) QUOTED(macro)
#define THIS __attribute__((unused)) const void *this

int __cxa_atexit(void (*function)(void *), void *argument, void *module);
void *_Znwm(size_t size);
void _ZdlPv(void *block);
// Weak, to reach a runtime that is linked statically.
void *STRING_APPEND(void *string, const char *text, size_t size) __attribute__((weak));

static void append(void *string, const char *text, size_t size) {
    __typeof__(STRING_APPEND) *function = STRING_APPEND;
    if (function || (function = hh_cxx_symbol(NAME_OF(STRING_APPEND))))
        function(string, text, size);
    else
        hh_message(HH_WARNING, "hotheap: MallocExtension needs libstdc++ to fill a std::string");
}

static void append_profile(void *string, const char *reason, hh_output_body *body) {
    static const char none[] = "%warn\n%warn This heap profile is empty. Set "
                               "TCMALLOC_SAMPLE_PARAMETER, for example to 524288.\n%warn\n"
                               "heap profile: 0: 0 [0: 0] @ heapprofile\n";
    struct hh_bytes text = {0};
    if (hh_heap_running())
        text = hh_write_memory(reason, body);
    // If this throws, the text is lost: a cleanup would make every program load libgcc_s.
    append(string, text.start ? text.start : none, text.start ? text.size : sizeof none - 1);
    hh_bytes_free(text);
}

static void get_heap_sample(THIS, void *string) {
    append_profile(string, "GetHeapSample", hh_heap_write);
}

static void get_heap_growth_stacks(THIS, void *string) {
    append_profile(string, "GetHeapGrowthStacks", hh_heap_write_growth);
}

struct free_list {
    size_t least_size, most_size, free_bytes;
    const char *type;
};

// Every C++ library lays a std::vector out like this.
struct free_lists {
    struct free_list *begin, *end, *capacity;
};

static void get_free_list_sizes(THIS, struct free_lists *lists) {
    struct free_list *begin = _Znwm((HH_CLASS_COUNT + 2) * sizeof *begin), *end = begin;
    struct hh_class_statistics classes[HH_CLASS_COUNT];
    hh_class_statistics(classes);
    size_t least = 1;
    for (size_t size_class = 1; size_class < HH_CLASS_COUNT; size_class++) {
        struct hh_class_statistics blocks = classes[size_class];
        *end++ =
            (struct free_list){least, blocks.block_size, blocks.thread_cached, "tcmalloc.thread"};
        least = blocks.block_size + 1;
    }
    struct hh_alloc_statistics heap = hh_alloc_statistics();
    *end++ = (struct free_list){1, HH_CLASS_MAX, heap.page_free, "tcmalloc.central"};
    *end++ = (struct free_list){HH_SLICE, SIZE_MAX, heap.store_dirty, "tcmalloc.page"};
    *end++ = (struct free_list){HH_SLICE, SIZE_MAX, heap.store_clean, "tcmalloc.page_unmapped"};
    _ZdlPv(lists->begin);
    *lists = (struct free_lists){begin, end, end};
}

static void set_system_allocator(THIS) {
    hh_message(HH_WARNING, "hotheap: SetSystemAllocator is ignored; memory comes from mmap");
}

// Also for those that return nothing.
static __attribute__((used)) void *null(void) {
    return NULL;
}

static __attribute__((used)) bool yes(void) {
    return true;
}

// A member that passes its arguments on to the C call of the same name.
#define MEMBER(type, name, parameters, ...)                                                        \
    static type name parameters {                                                                  \
        return MallocExtension_##name(__VA_ARGS__);                                                \
    }

// clang-format off
MEMBER(bool, MallocMemoryStats, (THIS, int *blocks, size_t *total, int *sizes), blocks, total, sizes)
MEMBER(void, GetStats, (THIS, char *text, int capacity), text, capacity)
MEMBER(bool, GetNumericProperty, (THIS, const char *name, size_t *value), name, value)
MEMBER(bool, SetNumericProperty, (THIS, const char *name, size_t value), name, value)
MEMBER(void, MarkThreadIdle, (THIS))
MEMBER(void, ReleaseToSystem, (THIS, size_t bytes), bytes)
MEMBER(void, ReleaseFreeMemory, (THIS))
MEMBER(void, SetMemoryReleaseRate, (THIS, double rate), rate)
MEMBER(double, GetMemoryReleaseRate, (THIS))
MEMBER(size_t, GetEstimatedAllocatedSize, (THIS, size_t size), size)
MEMBER(size_t, GetAllocatedSize, (THIS, const void *block), block)
MEMBER(int, GetOwnership, (THIS, const void *block), block)
MEMBER(size_t, GetThreadCacheSize, (THIS))

static const void *const vtable[] = {
    NULL, NULL, // no offset and no type information; the object points past these
    null, null, // the destructors
    yes, yes, yes, yes, // Verify*Memory
    MallocMemoryStats,
    GetStats,
    get_heap_sample,
    get_heap_growth_stacks,
    null, // Ranges
    GetNumericProperty,
    SetNumericProperty,
    MarkThreadIdle,
    null, // MarkThreadBusy
    null, // GetSystemAllocator
    set_system_allocator,
    ReleaseToSystem,
    ReleaseFreeMemory,
    SetMemoryReleaseRate,
    GetMemoryReleaseRate,
    GetEstimatedAllocatedSize,
    GetAllocatedSize,
    GetOwnership,
    get_free_list_sizes,
    null, null, // ReadStackTraces, ReadHeapGrowthStackTraces
    GetThreadCacheSize,
    MarkThreadIdle, // MarkThreadTemporarilyIdle
};
// clang-format on

HH_EXPORT const void *_ZN15MallocExtension8instanceEv(void) {
    static const void *const *const instance = vtable + 2;
    return &instance;
}

HH_ALIAS(_ZN15MallocExtension10InitializeEv, null);

// HeapLeakChecker, as it is in gperftools while HEAPCHECK is unset: inactive, and finding nothing.
HH_ALIAS(_ZN15HeapLeakChecker8IsActiveEv, null);
HH_ALIAS(_ZN15HeapLeakChecker13GlobalCheckerEv, null);
HH_ALIAS(_ZN15HeapLeakChecker13NoGlobalLeaksEv, yes);
HH_ALIAS(_ZN15HeapLeakChecker17CancelGlobalCheckEv, null);
HH_ALIAS(_ZN15HeapLeakChecker14DoIgnoreObjectEPKv, null);
HH_ALIAS(_ZN15HeapLeakChecker14UnIgnoreObjectEPKv, null);
HH_ALIAS(_ZN15HeapLeakChecker8DisablerC1Ev, null);
HH_ALIAS(_ZN15HeapLeakChecker8DisablerD1Ev, null);
HH_ALIAS(_ZN15HeapLeakCheckerC1EPKc, null);
HH_ALIAS(_ZN15HeapLeakCheckerD1Ev, null);
HH_ALIAS(_ZN15HeapLeakCheckerC2EPKc, null); // as a base class
HH_ALIAS(_ZN15HeapLeakCheckerD2Ev, null);
HH_ALIAS(_ZN15HeapLeakChecker8DisablerC2Ev, null);
HH_ALIAS(_ZN15HeapLeakChecker8DisablerD2Ev, null);
HH_ALIAS(_ZN15HeapLeakChecker9DoNoLeaksENS_15ShouldSymbolizeE, yes);
HH_ALIAS(_ZNK15HeapLeakChecker11BytesLeakedEv, null);
HH_ALIAS(_ZNK15HeapLeakChecker13ObjectsLeakedEv, null);

// REGISTER_HEAPCHECK_CLEANUP. gperftools runs these at exit, whether it checks or not.
HH_EXPORT void _ZN11HeapCleanerC1EPFvvE(THIS, void (*clean_up)(void *)) {
    __cxa_atexit(clean_up, NULL, NULL);
}
