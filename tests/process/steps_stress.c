// Pieces of races. Scripts repeat them on several threads at once.
#include "actor.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Blocks of many sizes, which are freed by whichever thread comes next.
static void pass_blocks(bool filled) {
    static void *_Atomic slots[512];
    static __thread unsigned seed = 1;
    for (long count = take_number(); count > 0; count--) {
        unsigned random = (unsigned)rand_r(&seed);
        size_t size = 1 + (random >> 9) % (random % 31 ? 500 : 200000);
        char *block = malloc(size);
        REQUIRE(block != NULL);
        memset(block, 1, filled ? size : 1);
        free(atomic_exchange(&slots[random % 512], block));
    }
}

static void allocate(void) {
    pass_blocks(false);
}

static void allocate_and_fill(void) {
    pass_blocks(true);
}

// Allocates under a stream's lock, which the holder of the lock on all streams waits for.
static void read_line(void) {
    static char text[400000];
    FILE *stream = fmemopen(text, sizeof text, "r");
    char *line = NULL;
    size_t size = 0;
    REQUIRE(getline(&line, &size, stream) > 0);
    free(line);
    fclose(stream);
}

static void flush_all(void) {
    fflush(NULL);
}

static void load_and_unload(void) {
    void *plugin = dlopen(take_word(), RTLD_NOW);
    REQUIRE(plugin != NULL);
    ((void (*)(void))dlsym(plugin, "plugin_allocate"))();
    dlclose(plugin);
}

static void allocate_in_handler(void) {
    free(malloc(100000));
}

static void watch_fork(void) {
    pthread_atfork(allocate_in_handler, allocate_in_handler, allocate_in_handler);
}

static void touch_memory(void) {
    for (long mebibytes = take_number(); mebibytes > 0; mebibytes--)
        memset(malloc(1 << 20), 1, 1 << 20);
}

static __attribute__((noinline)) void branch(unsigned path, int depth);

static __attribute__((noinline)) void left(unsigned path, int depth) {
    branch(path, depth);
}

static __attribute__((noinline)) void right(unsigned path, int depth) {
    branch(path, depth);
    __asm__ volatile("nop"); // keeps the two from being merged
}

static void branch(unsigned path, int depth) {
    static void *volatile kept;
    if (depth)
        (path & 1 ? left : right)(path >> 1, depth - 1);
    else if (kept = malloc(24), path & 1)
        free(kept);
}

// Allocates from 2^DEPTH different stacks, twice from each, and frees half.
static void many_stacks(void) {
    int depth = (int)take_number();
    for (unsigned path = 0; path < 2U << depth; path++)
        branch(path, depth);
}

const struct step stress_steps[] = {
    {"allocate", allocate},
    {"fill", allocate_and_fill},
    {"allocate-locked", neighbour_allocate},
    {"getline", read_line},
    {"flush", flush_all},
    {"dlopen", load_and_unload},
    {"watch-fork", watch_fork},
    {"touch", touch_memory},
    {"many-stacks", many_stacks},
    {0},
};
