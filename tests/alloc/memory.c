// Patterns that make allocators hold too much. Each prints figures in KiB, as "name value" lines.
#include "scenario.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/lib-names.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <unistd.h>

enum { KIB = 1024, MIB = 1024 * KIB, MOST_BLOCKS = 1 << 20 };

static void *blocks[MOST_BLOCKS];
static size_t block_count;

static long resident(void) {
    long size, pages;
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fscanf(file, "%ld %ld", &size, &pages) == 2);
    fclose(file);
    return pages * getpagesize() / KIB;
}

static void *fill(void *bytes) {
    for (size_t made = block_count = 0; made < (size_t)bytes; block_count++) {
        size_t size = 16 + (size_t)random() % 1000;
        blocks[block_count] = memset(malloc(size), 1, size);
        made += size;
    }
    return NULL;
}

static void *free_shuffled(void *unused) {
    while (block_count) {
        size_t chosen = (size_t)random() % block_count;
        free(blocks[chosen]);
        blocks[chosen] = blocks[--block_count];
    }
    return unused;
}

static void on_a_thread(void *(*work)(void *), size_t argument) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, work, (void *)argument) == 0);
    pthread_join(thread, NULL);
}

static void burst(void) {
    long before = resident();
    fill((void *)(200UL * MIB));
    free_shuffled(NULL);
    printf("idle %ld\n", resident() - before);
    malloc_trim(0);
    printf("trimmed %ld\n", resident() - before);
}

static void trim_between_survivors(void) {
    long before = resident();
    for (int i = 0; i < 100000; i++)
        blocks[i] = memset(malloc(500), 1, 500);
    for (int i = 0; i < 100000; i++)
        free(i % 100 ? blocks[i] : NULL);
    malloc_trim(0);
    for (int i = 0; i < 100000; i += 100)
        CHECK(*(char *)blocks[i] == 1 && ((char *)blocks[i])[499] == 1);
    printf("trimmed %ld\n", resident() - before);
}

// The owner does nothing while the others free its blocks and allocate as many again.
static void owner_sleeps(void) {
    fill((void *)(30UL * MIB));
    long filled = resident();
    for (int round = 0; round < 5; round++) {
        on_a_thread(free_shuffled, 0);
        on_a_thread(fill, 30UL * MIB);
    }
    printf("growth %ld\n", resident() - filled);
}

static pthread_key_t late_key;

// Asks to run again, so that it also runs after the allocator's own destructor.
static void again(void *rounds) {
    free(strdup("late"));
    pthread_setspecific(late_key, (char *)rounds - 1);
}

static void *short_life(void *unused) {
    pthread_setspecific(late_key, (void *)4);
    strerror(-1); // glibc frees this text after every destructor has run
    return unused;
}

static void late_destructors(void) {
    pthread_key_create(&late_key, again);
    long before = 0;
    for (int i = 0; i < 3000; i++) {
        before = i == 500 ? resident() : before;
        on_a_thread(short_life, 0);
    }
    printf("growth %ld\n", resident() - before);
}

static pthread_barrier_t all_started;

static void *wait_for_the_others(void *unused) {
    pthread_barrier_wait(&all_started);
    return unused;
}

// libc starts some threads itself. One that is detached frees the records of older stacks as its
// very last act, which may be its first call to the allocator.
static void unseen_threads(void) {
    enum { THREADS = 16 };
    __typeof__(pthread_create) *create = dlsym(dlopen(LIBC_SO, RTLD_LAZY), "pthread_create");
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, 8UL * MIB);
    pthread_barrier_init(&all_started, NULL, THREADS + 1);
    long before = 0;
    for (int round = 0; round < 60; round++) {
        before = round == 10 ? resident() : before;
        for (int i = 0; i < THREADS; i++)
            CHECK(create(&(pthread_t){0}, &attributes, wait_for_the_others, NULL) == 0);
        wait_for_the_others(NULL);
        usleep(1000);
    }
    printf("growth %ld\n", resident() - before);
}

static sem_t turn_is_over;

static void *work_and_idle(void *work) {
    ((void (*)(void))work)();
    sem_post(&turn_is_over);
    while (pause())
        continue;
    return NULL;
}

// Each thread has its turn, and then stays.
static void take_turns(int threads, void (*work)(void)) {
    long before = resident();
    sem_init(&turn_is_over, 0, 0);
    for (int i = 0; i < threads; i++) {
        CHECK(pthread_create(&(pthread_t){0}, NULL, work_and_idle, work) == 0);
        while (sem_wait(&turn_is_over) != 0)
            continue;
    }
    printf("each %ld\n", (resident() - before) / threads);
}

static void use_buffers(void) {
    for (size_t size = 17UL * KIB; size <= 256UL * KIB; size += size / 5)
        free(memset(malloc(size), 1, size));
}

static void idle_after_buffers(void) {
    take_turns(50, use_buffers);
}

static void use_each_small_size(void) {
    for (size_t size = 16; size <= KIB; size += 32)
        free(memset(malloc(size), 1, size));
}

static void idle_after_little_work(void) {
    take_turns(100, use_each_small_size);
}

static void fill_one_page_and_begin_many(void) {
    for (int i = 0; i < 1500; i++)
        memset(malloc(64), 1, 64);
    for (size_t size = 80; size < 2000; size += size / 8)
        memset(malloc(size), 1, size);
}

static void idle_with_many_classes(void) {
    take_turns(100, fill_one_page_and_begin_many);
}

static void leave_survivors(void) {
    for (int i = 0; i < 20000; i++)
        blocks[i] = memset(malloc(200), 1, 200);
    for (int i = 0; i < 20000; i++)
        free(i % 50 ? blocks[i] : NULL);
}

static void idle_with_survivors(void) {
    take_turns(20, leave_survivors);
}

static void sparse_among_dense(void) {
    long before = resident();
    for (int i = 0; i < 300; i++) {
        *(char *)malloc(1000UL * KIB) = 1;
        for (int j = 0; j < 500; j++)
            memset(malloc(64), 1, 64);
    }
    printf("growth %ld\n", resident() - before);
}

// The program fills and frees some buffers, and then keeps many of that size that it barely uses.
static void sparse_after_filled(void) {
    for (size_t size = 40UL * KIB; size < 8UL * MIB; size *= 5) {
        size_t count = 16UL * MIB / size;
        for (size_t i = 0; i < count; i++)
            blocks[i] = memset(malloc(size), 1, size);
        while (count)
            free(blocks[--count]);
        malloc_trim(0);
        long before = resident();
        for (count = 200UL * MIB / size; count; count--)
            *(char *)malloc(size) = 1;
        printf("growth_%zu %ld\n", size,
               resident() - before - (long)(200UL * MIB / size) * getpagesize() / KIB);
    }
}

// Coroutine libraries forget to take the guards away. Nothing here uses that memory again.
static void stacks_freed_with_their_guards(void) {
    size_t page = (size_t)getpagesize();
    for (size_t size = 5 * page; size <= 16UL * MIB; size *= 2) {
        char *stack = blocks[block_count++] = memset(aligned_alloc(page, size), 1, size);
        CHECK(mprotect(stack, block_count % 2 ? size / page / 2 * page : size, PROT_NONE) == 0);
    }
    while (block_count)
        free(blocks[--block_count]);
    _exit(0);
}

static void sparse_blocks(void) {
    long before = resident();
    char *vast = calloc(4000, MIB);
    CHECK(vast && vast[2000L * MIB] == 0);
    for (int i = 0; i < 500; i++)
        *(char *)(i % 2 ? malloc(200UL * KIB) : calloc(2, MIB)) = 1;
    printf("growth %ld\n", resident() - before);
}

// A freed sparse array is the next one's memory.
static void reused_sparse_blocks(void) {
    long before = resident();
    for (int i = 0; i < 20; i++) {
        char *array = calloc(24, MIB);
        CHECK(array[0] == 0 && array[(size_t)i * MIB] == 0);
        memset(array + (size_t)(i + 1) * MIB, 1, KIB);
        free(array);
    }
    printf("growth %ld\n", resident() - before);
}

static void *churn_small_blocks(void *unused) {
    fill((void *)(64UL * KIB));
    return free_shuffled(unused);
}

static void ended_threads(void) {
    on_a_thread(churn_small_blocks, 0);
    printf("left %zu\n", mallinfo2().fsmblks / KIB);
    malloc_trim(0);
    printf("trimmed %zu\n", mallinfo2().fsmblks / KIB);
}

static void swing(size_t size, int count) {
    for (int round = 0; round < 100; round++) {
        for (int i = 0; i < count; i++)
            blocks[i] = malloc(size);
        for (int i = 0; i < count; i++)
            free(blocks[i]);
    }
}

static void change_of_sizes(void) {
    swing(100UL * KIB, 30);
    printf("before %zu\n", mallinfo2().fsmblks / KIB);
    for (int i = 0; i < 11; i++) {
        usleep(100000);
        swing(16, 2000);
    }
    printf("after %zu\n", mallinfo2().fsmblks / KIB);
}

static void mappings(void) {
    for (int i = 0; i < 20000; i++)
        blocks[i] = i % 100 ? malloc(300UL * KIB) : memalign(MIB, 10);
    for (int i = 1; i < 20000; i += 2)
        free(blocks[i]);
    fill((void *)(50UL * MIB));
    FILE *maps = fopen("/proc/self/maps", "r");
    int lines = 0;
    for (int c; (c = getc(maps)) != EOF;)
        lines += c == '\n';
    printf("mappings %d\n", lines);
}

static long exhaust(size_t size) {
    void **list = NULL, **block;
    long bytes = 0;
    for (; (block = malloc(size)); list = block, bytes += (long)size)
        *block = list;
    CHECK(errno == ENOMEM);
    for (; list; list = block) {
        block = *list;
        free(list);
    }
    return bytes / KIB;
}

// Run under a limit. What one size has given up must serve the next.
static void exhaustion(void) {
    printf("start 0\n");
    printf("small %ld\n", exhaust(1000));
    printf("vast %ld\n", exhaust(40UL * MIB));
    printf("large %ld\n", exhaust(MIB));
    printf("again %ld\n", exhaust(3000));
}

// Run under a limit. A neighbour keeps the block from growing where it is.
static void resizing_at_the_limit(void) {
    size_t size = 40UL * MIB;
    char *small = malloc(100000), *block = malloc(size), *grown;
    block[0] = block[size - 1] = 7;
    for (;; block = grown, size += 10UL * MIB) {
        (void)mmap(block + malloc_usable_size(block), 1, PROT_NONE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
        if (!(grown = realloc(block, size + 10UL * MIB)))
            break;
    }
    CHECK(block[0] == 7 && block[40L * MIB - 1] == 7 && malloc_usable_size(block) >= size);
    printf("reached %zu\n", size / KIB);
    for (size = MIB; size > 8; size /= 2) {
        while (malloc(size))
            continue;
    }
    CHECK(realloc(small, 3000));
    free(block);
    CHECK(malloc(40UL * MIB));
}

SCENARIO_MAIN(SCENARIO(burst), SCENARIO(trim_between_survivors), SCENARIO(owner_sleeps),
              SCENARIO(late_destructors), SCENARIO(sparse_blocks), SCENARIO(mappings),
              SCENARIO(reused_sparse_blocks), SCENARIO(ended_threads), SCENARIO(change_of_sizes),
              SCENARIO(exhaustion), SCENARIO(unseen_threads), SCENARIO(idle_after_buffers),
              SCENARIO(idle_after_little_work), SCENARIO(idle_with_many_classes),
              SCENARIO(idle_with_survivors), SCENARIO(sparse_among_dense),
              SCENARIO(resizing_at_the_limit), SCENARIO(sparse_after_filled),
              SCENARIO(stacks_freed_with_their_guards))
