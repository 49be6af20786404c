// Programs whose profiles are known to the byte.
#include "scenario.h"

#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <time.h>

#define SITE __attribute__((noinline, used))

enum { KIB = 1024, MIB = 1024 * KIB };

static void *volatile sink;
static void *held[1 << 16];

static long argument(int index) {
    return strtol(scenario_arguments[index], NULL, 10);
}

static void pause_for(long microseconds) {
    nanosleep(&(struct timespec){.tv_nsec = microseconds * 1000}, NULL);
}

static SITE void keeps(void) {
    for (int i = 0; i < 3000; i++)
        sink = malloc(100 + i % 2);
}

static SITE void frees(void) {
    for (int i = 0; i < 6000; i++)
        free(malloc(50));
}

static SITE void other_calls(void) {
    sink = calloc(7, 11);
    sink = memalign(4096, 1000);
    sink = aligned_alloc(1 << 22, 1 << 22);
    CHECK(posix_memalign(held, 64, 23) == 0);
    sink = malloc(0);
    sink = malloc(3000UL * MIB);
}

static SITE void *first_owner(void) {
    return malloc(100);
}

static SITE void resizes(void) {
    void *block = first_owner();
    block = realloc(block, 104); // stays in place
    block = realloc(block, 500000);
    sink = realloc(block, 500001);
}

static SITE void lives_long(void) {
    void *block = malloc(10);
    pause_for(20000);
    free(block);
}

static void small(void) {
    keeps();
    frees();
    other_calls();
    resizes();
    lives_long();
}

static SITE void slowly(void) {
    for (int i = 0; i < 15000; i++) {
        free(malloc(40));
        if (i > 9000 && i % 100 == 0)
            pause_for(15000);
    }
}

static SITE void *allocates_for_others(void *slice) {
    for (int i = 0; i < 3000; i++)
        ((void **)slice)[i] = malloc(200);
    return NULL;
}

static void *frees_two_in_three(void *slice) {
    for (int i = 0; i < 3000; i++)
        free(i % 3 ? ((void **)slice)[i] : NULL);
    return NULL;
}

// More threads than have a shard to themselves.
static void crosses_threads(void) {
    enum { THREADS = 20 };
    pthread_t threads[THREADS];
    for (int stage = 0; stage < 2; stage++) {
        for (int i = 0; i < THREADS; i++)
            pthread_create(&threads[i], NULL, stage ? frees_two_in_three : allocates_for_others,
                           held + 3000 * i);
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
    }
}

// Arguments: how many blocks to hold, and their size. All are freed at the end.
static SITE void rises_and_falls(void) {
    for (long i = 0; i < argument(0); i++)
        held[i] = malloc((size_t)argument(1));
    for (long i = 0; i < argument(0); i++)
        free(held[i]);
}

static SITE void churns(void) {
    for (long i = 0; i < argument(0); i++)
        free(malloc((size_t)argument(1)));
}

static void *churns_for_ever(void *unused) {
    for (unsigned i = 0;; i = (i + 1) % 500) {
        free(held[i]);
        held[i] = malloc(1000);
    }
    return unused;
}

static void dumps_beside_churn(void) {
    pthread_create(&(pthread_t){0}, NULL, churns_for_ever, NULL);
    for (int i = 0; i < 40; i++) {
        pause_for(2000);
        raise(SIGUSR1);
    }
}

static void is_killed_after_a_peak(void) {
    churns();
    rises_and_falls();
    raise(SIGKILL);
}

// Each bit of `path` picks a call site, so every path is a distinct stack.
static SITE void branch(unsigned path, int depth, size_t size) {
    if (depth == 0) {
        sink = malloc(size);
    } else if (path & 1) {
        branch(path / 2, depth - 1, size);
        sink = NULL;
    } else {
        branch(path / 2, depth - 1, size);
    }
}

static void has_many_stacks(void) {
    for (unsigned path = 0; path < 1U << argument(0); path++)
        branch(path, (int)argument(0), 8);
    for (long i = 0; i < argument(1); i++)
        sink = malloc(MIB);
    if (argument(1))
        raise(SIGKILL);
}

static void holds_each_kind_of_memory(void) {
    // 65 bytes take 80, and freeing every other block leaves the pages half empty.
    static void *blocks[1 << 19];
    for (int i = 0; i < 1 << 19; i++)
        blocks[i] = memset(malloc(65), 1, 65);
    for (int i = 0; i < 1 << 19; i += 2)
        free(blocks[i]);
    sink = memset(malloc(40UL * MIB), 1, 40UL * MIB);
    memset(mmap(NULL, 30UL * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1,
           30UL * MIB);
    free(memset(malloc(10UL * MIB), 1, 10UL * MIB));
}

SCENARIO_MAIN(SCENARIO(small), SCENARIO(slowly), SCENARIO(crosses_threads),
              SCENARIO(rises_and_falls), SCENARIO(churns), SCENARIO(is_killed_after_a_peak),
              SCENARIO(dumps_beside_churn), SCENARIO(has_many_stacks),
              SCENARIO(holds_each_kind_of_memory))
