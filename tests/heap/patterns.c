// Patterns that bias a careless sampler. Each runs under many functions, so one run gives many
// independent estimates of the same truth. It asks for two dumps with SIGUSR1, and prints for each
// pattern and dump the live objects and bytes and the allocated objects and bytes.
#include "scenario.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

enum { COPIES = 32, PATTERNS = 5 };

struct truth {
    size_t live_objects, live_bytes, objects, bytes;
};

struct copy {
    struct truth truth;
    struct {
        void *block;
        size_t size;
    } * slots;
    size_t used;
    int pattern;
};

static struct copy copies[PATTERNS][COPIES];
static size_t steps;

static void count(struct copy *copy, size_t slot, void *block, size_t size) {
    struct truth *truth = &copy->truth;
    truth->live_objects += (block != NULL) - (copy->slots[slot].block != NULL);
    truth->live_bytes += size - copy->slots[slot].size;
    truth->objects += block != NULL;
    truth->bytes += size;
    copy->slots[slot].block = block;
    copy->slots[slot].size = size;
}

static void release(struct copy *copy, size_t slot) {
    free(copy->slots[slot].block);
    count(copy, slot, NULL, 0);
}

static void step(struct copy *copy, size_t i) {
    size_t slot = copy->used++, size;
    switch (copy->pattern) {
    case 0: // mixed sizes
        size = i % 100 == 0 ? 9000 + i % 700 : 1 + i * 37 % 300;
        count(copy, slot, malloc(size), size);
        break;
    case 1: // a period of exactly 512 bytes, in which the small block survives
        count(copy, slot, malloc(128), 128);
        count(copy, slot + 1, malloc(384), 384);
        release(copy, slot + 1);
        break;
    case 2: // growth, mostly in place, and then a cut
        for (size = 100; size <= 280; size += 20)
            count(copy, slot, realloc(copy->slots[slot].block, size), size);
        count(copy, slot, realloc(copy->slots[slot].block, 200), 200);
        break;
    default: // calloc and aligned blocks; the last pattern runs on several threads
        size = 64 + i % 5 * 64;
        count(copy, slot, i % 2 ? calloc(size, 1) : aligned_alloc(64, size), size);
    }
}

static __attribute__((noinline)) void run(struct copy *copy) {
    // Half of what the first dump saw lives on into the second.
    for (size_t slot = 0; slot < copy->used; slot += 2)
        release(copy, slot);
    for (size_t i = 0; i < steps; i++)
        step(copy, i);
}

// clang-format off
#define EIGHT(X, p, n) X(p, n##0) X(p, n##1) X(p, n##2) X(p, n##3) X(p, n##4) X(p, n##5) X(p, n##6) X(p, n##7)
#define EACH_COPY(X, p) EIGHT(X, p, 0) EIGHT(X, p, 01) EIGHT(X, p, 02) EIGHT(X, p, 03)
#define EACH_SITE(X) EACH_COPY(X, 0) EACH_COPY(X, 1) EACH_COPY(X, 2) EACH_COPY(X, 3) EACH_COPY(X, 4)
#define DEFINE(p, n) static void site_##p##_##n(void) { run(&copies[p][n]); }
#define LIST(p, n) [p][n] = site_##p##_##n,
// clang-format on

// The copies are numbered in octal.
EACH_SITE(DEFINE)
static void (*const sites[PATTERNS][COPIES])(void) = {EACH_SITE(LIST)};

static void *run_every_fourth(void *first) {
    for (size_t n = (size_t)first; n < COPIES; n += 4)
        sites[PATTERNS - 1][n]();
    return NULL;
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    steps = strtoul(argv[1], NULL, 10);
    for (int i = 0; i < PATTERNS * COPIES; i++) {
        struct copy *copy = &copies[i / COPIES][i % COPIES];
        copy->pattern = i / COPIES;
        copy->slots = mmap(NULL, (2 * steps + 1) * sizeof *copy->slots, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    }
    for (int dump = 0; dump < 2; dump++) {
        pthread_t threads[4];
        for (int i = 0; i < (PATTERNS - 1) * COPIES; i++)
            sites[i % (PATTERNS - 1)][i / (PATTERNS - 1)]();
        for (size_t i = 0; i < 4; i++)
            pthread_create(&threads[i], NULL, run_every_fourth, (void *)i);
        for (size_t i = 0; i < 4; i++)
            pthread_join(threads[i], NULL);
        raise(SIGUSR1);
        for (int pattern = 0; pattern < PATTERNS; pattern++) {
            struct truth truth = copies[pattern][0].truth;
            printf("%zu %zu %zu %zu\n", truth.live_objects, truth.live_bytes, truth.objects,
                   truth.bytes);
        }
    }
}
