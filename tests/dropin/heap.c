// A user of gperftools' C headers for the allocator.
#include "dropin/work.h"

#include <errno.h>
#include <gperftools/heap-profiler.h>
#include <gperftools/malloc_extension_c.h>
#include <gperftools/malloc_hook_c.h>
#include <gperftools/nallocx.h>
#include <gperftools/tcmalloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static void *volatile kept;

static size_t property(const char *name) {
    size_t value;
    CHECK(MallocExtension_GetNumericProperty(name, &value));
    return value;
}

NAMED void keep_first(void) {
    for (int i = 0; i < 10; i++)
        kept = malloc(1000);
}

NAMED void keep_second(void) {
    kept = tc_calloc(7, 100);
}

static void dumps(void) {
    void *earlier = malloc(5000);
    FACT(IsHeapProfilerRunning());
    char *text = GetHeapProfile();
    FACT(strlen(text));
    free(text);
    HeapProfilerDump("idle");
    HeapProfilerStart("first");
    HeapProfilerStart("ignored");
    keep_first();
    free(earlier);
    HeapProfilerDump("one");
    text = GetHeapProfile();
    FACT(IsHeapProfilerRunning() && strncmp(text, "heap profile:", 13) == 0);
    FACT(strstr(text, "MAPPED_LIBRARIES:") != NULL);
    free(text);
    HeapProfilerStop();
    FACT(IsHeapProfilerRunning());
    HeapProfilerStart("second");
    keep_second();
    HeapProfilerDump("two");
    HeapProfilerStop();
}

static void sizes(void) {
    int agreeing = 0, major;
    for (size_t size = 1; size < 40 * MIB; size += size / 3 + 1) {
        void *block = tc_malloc(size), *aligned = tc_memalign(4096, size);
        size_t usable = tc_malloc_size(block);
        CHECK(usable >= size && nallocx(size, 0) == usable && tc_nallocx(size, 0) == usable);
        CHECK(MallocExtension_GetAllocatedSize(block) == usable);
        CHECK(MallocExtension_GetEstimatedAllocatedSize(size) == usable);
        CHECK(nallocx(size, MALLOCX_LG_ALIGN(12)) == tc_malloc_size(aligned));
        agreeing += MallocExtension_GetOwnership(block) == MallocExtension_kOwned;
        tc_free_sized(block, size);
        tc_free(aligned);
    }
    FACT(agreeing);
    FACT(MallocExtension_GetOwnership(&major) == MallocExtension_kNotOwned);
    FACT(MallocExtension_GetOwnership(NULL) == MallocExtension_kNotOwned);
    FACT(strncmp(tc_version(&major, NULL, NULL), "gperftools 2.", 13) == 0 && major == 2);
    FACT(MallocExtension_VerifyAllMemory());
    void *block = tc_malloc_skip_new_handler(10);
    FACT(MallocExtension_VerifyMallocMemory(block));
    tc_free(block);
}

static size_t resident(void) {
    char text[100];
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fgets(text, sizeof text, file) && fclose(file) == 0);
    return strtoul(strchr(text, ' '), NULL, 10) * (size_t)getpagesize();
}

static void fill(void **blocks, size_t count, size_t size) {
    for (size_t i = 0; i < count; i++)
        blocks[i] = memset(malloc(size), 1, size);
}

static void empty(void **blocks, size_t count) {
    for (size_t i = 0; i < count; i++)
        free(blocks[i]);
}

static void properties(void) {
    static void *blocks[2048];
    static char text[20000];
    size_t value, before = property("generic.current_allocated_bytes");
    fill(blocks, 2048, 8192);
    size_t full = property("generic.current_allocated_bytes");
    FACT(full - before);
    FACT(property("generic.heap_size") == full + property("tcmalloc.slack_bytes") +
                                              property("tcmalloc.central_cache_free_bytes") +
                                              property("tcmalloc.transfer_cache_free_bytes") +
                                              property("tcmalloc.thread_cache_free_bytes"));
    FACT(property("generic.total_physical_bytes") >= full);
    size_t peak = resident();
    empty(blocks, 2048);
    FACT(MallocExtension_GetThreadCacheSize() > 0);
    MallocExtension_MarkThreadIdle();
    FACT(MallocExtension_GetThreadCacheSize());
    MallocExtension_MarkThreadBusy();
    size_t released = property("tcmalloc.pageheap_unmapped_bytes");
    MallocExtension_ReleaseToSystem(MIB);
    FACT(property("tcmalloc.pageheap_unmapped_bytes") >= released + MIB);
    MallocExtension_ReleaseFreeMemory();
    FACT(property("tcmalloc.pageheap_free_bytes"));
    FACT(resident() + 8 * MIB < peak);
    FACT(MallocExtension_GetNumericProperty("no.such", &value));
    FACT(MallocExtension_SetNumericProperty("generic.heap_size", 1));
    FACT(MallocExtension_SetNumericProperty("tcmalloc.max_total_thread_cache_bytes", 8 * MIB));
    FACT(property("tcmalloc.max_total_thread_cache_bytes"));
    MallocExtension_GetStats(text, sizeof text);
    FACT(strstr(text, "MiB) Bytes in use by application\n") && strstr(text, "\nclass "));
    memset(text, 'x', 100);
    MallocExtension_GetStats(text, 60);
    FACT(strlen(text) == 59 && text[60] == 'x');
}

// For the variables that say what stays resident.
static void retained(void) {
    static void *blocks[128];
    size_t count = strtoul(scenario_arguments[0], NULL, 10);
    for (size_t i = 0; i < count; i++)
        blocks[i] = malloc(MIB);
    empty(blocks, count);
    printf("%zu %zu\n", property("tcmalloc.pageheap_free_bytes") / MIB,
           property("tcmalloc.max_total_thread_cache_bytes"));
}

static void limit(void) {
    static void *blocks[64];
    size_t count = 0;
    while (count < 64 && (blocks[count] = malloc(MIB)))
        count++;
    int error = errno;
    empty(blocks, count);
    CHECK(count >= 28 && count <= 32 && error == ENOMEM);
    CHECK((kept = malloc(24 * MIB)) != NULL);
    CHECK(property("tcmalloc.heap_limit_mb") == 32);
    CHECK(MallocExtension_SetNumericProperty("tcmalloc.heap_limit_mb", 0));
    CHECK((kept = malloc(64 * MIB)) != NULL);
}

static _Atomic size_t news, deletes, bytes;
static void *new_caller, *delete_caller;

static void on_new(const void *block, size_t size) {
    news += block ? 1 : 0;
    bytes += size;
    MallocHook_GetCallerStackTrace(&new_caller, 1, 0);
}

static void on_delete(const void *block) {
    deletes += block ? 1 : 0;
    MallocHook_GetCallerStackTrace(&delete_caller, 1, 0);
}

NAMED void allocating(void) {
    kept = malloc(24);
}

NAMED void releasing(void) {
    free(kept);
}

static pthread_barrier_t barrier;

// Its fast paths are warm before the hooks come.
static void *bystander(void *unused) {
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 100; i++)
            free(kept = malloc(40));
        pthread_barrier_wait(&barrier);
        pthread_barrier_wait(&barrier);
    }
    return unused;
}

static void hooks(void) {
    pthread_t thread;
    pthread_barrier_init(&barrier, NULL, 2);
    CHECK(pthread_create(&thread, NULL, bystander, NULL) == 0);
    pthread_barrier_wait(&barrier);
    FACT(MallocHook_RemoveNewHook(on_new));
    CHECK(MallocHook_AddNewHook(on_new) && MallocHook_AddDeleteHook(on_delete));
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    free(realloc(calloc(10, 10), 2 * MIB));
    free(memalign(256, 512));
    allocating();
    releasing();
    CHECK(MallocHook_RemoveNewHook(on_new) && MallocHook_RemoveDeleteHook(on_delete));
    free(kept = malloc(8));
    pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);
    FACT(news), FACT(deletes), FACT(bytes);
    FACT(IS_IN(allocating, new_caller)), FACT(IS_IN(releasing, delete_caller));

    int added = 0;
    while (MallocHook_AddNewHook(on_new))
        added++;
    FACT(MallocHook_RemoveNewHook(on_new));
    FACT(MallocHook_SetNewHook(on_new) == NULL);
    news = 0;
    free(kept = malloc(8));
    FACT(added), FACT(news);
    FACT(MallocHook_SetNewHook(NULL) == on_new);
}

#define PAGE ((size_t)getpagesize())

NAMED char *map_pages(size_t pages) {
    return mmap(NULL, pages * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

NAMED void map_over(char *start, size_t pages) {
    kept = mmap(start, pages * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

NAMED void remap(char *start) {
    kept = mremap(start, 3 * PAGE, 7 * PAGE, MREMAP_MAYMOVE);
}

NAMED void move_break(void) {
    CHECK(sbrk(3000) != MAP_FAILED && sbrk(-1000) != MAP_FAILED);
}

static void mappings(void) {
    char *start = map_pages(100);
    CHECK(munmap(start + 10 * PAGE, 20 * PAGE - 1) == 0 && munmap(start + 1, PAGE) == -1);
    map_over(start + 25 * PAGE, 15);
    remap(map_pages(3));
    move_break();
    keep_first();
}

// Prints how many bytes of each function's mappings are left.
static void random_mappings(void) {
    enum { PAGES = 3000 };
    static char mapped[PAGES];
    char *start = map_pages(PAGES);
    memset(mapped, 1, PAGES);
    srandom(1);
    for (int i = 0; i < 5000; i++) {
        size_t first = (size_t)random() % PAGES, count = 1 + (size_t)random() % (i % 50 ? 3 : 100);
        count = first + count > PAGES ? PAGES - first : count;
        // The kernel's own call fills each hole, so that nobody else gets it.
        if (i % 2)
            map_over(start + first * PAGE, count);
        else
            CHECK(munmap(start + first * PAGE, count * PAGE) == 0 &&
                  syscall(SYS_mmap, start + first * PAGE, count * PAGE, PROT_NONE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != -1);
        memset(mapped + first, i % 2 ? 2 : 0, count);
    }
    size_t left[3] = {0};
    for (size_t page = 0; page < PAGES; page++)
        left[(int)mapped[page]] += PAGE;
    printf("%zu %zu\n", left[1], left[2]);
}

SCENARIO_MAIN(SCENARIO(dumps), SCENARIO(sizes), SCENARIO(properties), SCENARIO(retained),
              SCENARIO(limit), SCENARIO(hooks), SCENARIO(mappings), SCENARIO(random_mappings))
