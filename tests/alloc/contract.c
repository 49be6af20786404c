// glibc's contract. Each scenario passes on glibc too, which shows that it asks for no more.
#include "scenario.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define FAILS_WITH(error, call) (errno = 0, CHECK(!(call) && errno == (error)))

static void zero_sizes(void) {
    void *blocks[] = {malloc(0), malloc(0), calloc(0, 5), realloc(NULL, 0), memalign(64, 0)};
    for (size_t i = 0; i < 5; i++)
        CHECK(blocks[i] && blocks[i] != blocks[(i + 1) % 5]);
    for (size_t i = 0; i < 5; i++)
        free(blocks[i]);
    CHECK(realloc(malloc(10), 0) == NULL);
    CHECK(malloc_usable_size(NULL) == 0);
    free(NULL);
}

static void overflow(void) {
    const size_t sizes[] = {SIZE_MAX, SIZE_MAX - 8, SIZE_MAX - 70000, PTRDIFF_MAX, 1UL << 47};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        for (size_t held = 10; held < 100000000; held *= 300) {
            char *block = strcpy(malloc(held), "kept");
            FAILS_WITH(ENOMEM, realloc(block, sizes[i]));
            FAILS_WITH(ENOMEM, reallocarray(block, sizes[i], 3));
            CHECK(strcmp(block, "kept") == 0);
            free(block);
        }
        FAILS_WITH(ENOMEM, malloc(sizes[i]));
        FAILS_WITH(ENOMEM, calloc(1, sizes[i]));
        FAILS_WITH(ENOMEM, memalign(4096, sizes[i]));
        FAILS_WITH(ENOMEM, pvalloc(sizes[i]));
        void *untouched = &untouched;
        CHECK(posix_memalign(&untouched, 64, sizes[i]) == ENOMEM && untouched == &untouched);
    }
    FAILS_WITH(ENOMEM, calloc(1UL << 32, 1UL << 32));
    FAILS_WITH(ENOMEM, memalign(1UL << 62, 1));
    FAILS_WITH(EINVAL, memalign(SIZE_MAX, 1));
}

// Filled buffers are placed otherwise than the first of their size.
static void alignment_of_filled_buffers(void) {
    const size_t align = 128 << 10, size = 300 << 10;
    for (int i = 0; i < 400; i++) {
        void *block = memset(aligned_alloc(align, size), 1, size);
        CHECK((uintptr_t)block % align == 0);
        if (i % 2 == 0)
            free(block);
    }
}

static void alignment(void) {
    size_t page = (size_t)getpagesize();
    for (size_t align = 8; align <= 1 << 23; align *= 2) {
        for (size_t size = 1; size < 1 << 21; size = size * 5 + 3) {
            void *blocks[3] = {aligned_alloc(align, size), memalign(align, size)};
            CHECK(posix_memalign(&blocks[2], align, size) == 0);
            for (int i = 0; i < 3; i++) {
                CHECK((uintptr_t)blocks[i] % align == 0 && (uintptr_t)blocks[i] % 16 == 0);
                ((char *)blocks[i])[malloc_usable_size(blocks[i]) - 1] = 1;
                CHECK(malloc_usable_size(blocks[i]) >= size);
                free(realloc(blocks[i], size + 100));
            }
        }
    }
    void *block;
    CHECK(posix_memalign(&block, 0, 8) == EINVAL && posix_memalign(&block, 4, 8) == EINVAL);
    CHECK(posix_memalign(&block, 48, 8) == EINVAL);
    volatile size_t odd = 48, none = 0; // as constants, they crash clang 14
    CHECK((uintptr_t)memalign(odd, 8) % 64 == 0 && memalign(none, 8));
    CHECK((uintptr_t)valloc(1) % page == 0 && malloc_usable_size(pvalloc(page + 1)) >= 2 * page);
}

static void calloc_zeroes_used_memory(void) {
    for (size_t size = 1; size < 1 << 26; size = size * 3 + 1) {
        free(memset(malloc(size), 0xff, size));
        // Larger too, so that it spans both used and fresh memory.
        for (size_t asked = size; asked <= 2 * size; asked += size) {
            char *block = calloc(asked, 1);
            CHECK(block[0] == 0 && memcmp(block, block + 1, asked - 1) == 0);
            free(memset(block, 0xff, asked));
        }
    }
}

static void calloc_zeroes_locked_memory(void) {
    enum { SIZE = 1 << 20 };
    char *block = memset(malloc(SIZE), 0xff, SIZE);
    CHECK(mlock(block, 4096) == 0);
    free(block);
    malloc_trim(0);
    block = calloc(SIZE, 1);
    CHECK(block[0] == 0 && memcmp(block, block + 1, SIZE - 1) == 0);
}

static void realloc_keeps_contents(void) {
    unsigned char *block = NULL;
    size_t size = 0;
    for (; size < 80 << 20; size = size * 3 / 2 + 1) {
        block = realloc(block, size + 1);
        block[size] = (unsigned char)size;
    }
    while ((size = size / 3) > 0) {
        block = realloc(block, size + 1);
        for (size_t at = 0; at <= size; at = at * 3 / 2 + 1)
            CHECK(block[at] == (unsigned char)at);
    }
    free(block);
}

static void free_keeps_errno(void) {
    for (size_t size = 1; size < 1 << 28; size *= 7) {
        void *block = malloc(size);
        errno = EDOM;
        free(block);
        CHECK(errno == EDOM);
    }
}

static char *made_early;

static void allocate_early(void) {
    made_early = strdup("early");
}

// Runs before any library's constructor.
__attribute__((section(".preinit_array"), used)) static void (*early)(void) = allocate_early;

static void free_late(void) {
    free(made_early);
    free(malloc(100));
}

static void before_constructors_and_after_main(void) {
    CHECK(strcmp(made_early, "early") == 0);
    CHECK(dlsym(RTLD_DEFAULT, "no such symbol") == NULL && dlerror());
    atexit(free_late);
}

static void *churn(void *unused) {
    for (size_t size = 1;; size = size * 3 % 1000003)
        free(malloc(size));
    return unused;
}

static void allocate_every_size(void) {
    for (size_t size = 1; size < 1 << 20; size += size / 2 + 1)
        free(malloc(size));
}

static void fork_among_busy_threads(void) {
    pthread_t thread;
    pthread_atfork(allocate_every_size, allocate_every_size, allocate_every_size);
    CHECK(pthread_create(&thread, NULL, churn, NULL) == 0);
    for (int i = 0; i < 20; i++) {
        int status = 1;
        if (fork() == 0)
            allocate_every_size(), _exit(0);
        CHECK(wait(&status) > 0 && status == 0);
    }
}

static void *plugin_symbol(int flags, const char *name) {
    void *plugin = dlopen(scenario_arguments[0], RTLD_NOW | flags);
    CHECK(plugin);
    return dlsym(plugin, name);
}

static void blocks_from_a_deep_bound_plugin(void) {
    char *(*greeting)(size_t) = plugin_symbol(RTLD_DEEPBIND, "greeting");
    for (size_t size = 10; size < 10000000; size *= 100) {
        char *block = greeting(size);
        CHECK(malloc_usable_size(block) >= size);
        block = realloc(block, 2 * size);
        CHECK(strcmp(block, "hello") == 0);
        free(block);
        free(greeting(size));
    }
}

// This program is C, so the C++ runtime arrives late and in a scope of its own.
static void bad_alloc_in_a_plugin(void) {
    int (*catches_bad_alloc)(void) = plugin_symbol(RTLD_LOCAL, "catches_bad_alloc");
    CHECK(catches_bad_alloc());
}

SCENARIO_MAIN(SCENARIO(zero_sizes), SCENARIO(overflow), SCENARIO(alignment),
              SCENARIO(alignment_of_filled_buffers), SCENARIO(calloc_zeroes_used_memory),
              SCENARIO(calloc_zeroes_locked_memory), SCENARIO(realloc_keeps_contents),
              SCENARIO(free_keeps_errno), SCENARIO(before_constructors_and_after_main),
              SCENARIO(fork_among_busy_threads), SCENARIO(blocks_from_a_deep_bound_plugin),
              SCENARIO(bad_alloc_in_a_plugin))
