#include "support.h"

#include <stdio.h>
#include <sys/mman.h>

enum { NESTED_FRAMES = 16 };

struct call {
    void *(*work)(void *);
    void *argument;
};

void fail(const char *message) {
    fprintf(stderr, "%s\n", message);
    exit(1);
}

static __attribute__((noinline)) void descend(int frames, struct call call) {
    if (frames == 0)
        call.work(call.argument);
    else
        descend(frames - 1, call);
    __asm__ volatile(""); // not a tail call
}

void call_nested(void *(*work)(void *), void *argument) {
    descend(NESTED_FRAMES, (struct call){work, argument});
}

static void *enter_thread(void *boxed) {
    struct call call = *(struct call *)boxed;
    free(boxed);
    descend(NESTED_FRAMES, call);
    return NULL;
}

pthread_t start_thread(void *(*work)(void *), void *argument) {
    struct call *call = malloc(sizeof *call);
    if (!call)
        fail("out of memory");
    *call = (struct call){work, argument};
    pthread_t thread;
    if (pthread_create(&thread, NULL, enter_thread, call) != 0)
        fail("cannot start a thread");
    return thread;
}

void *map_table(size_t bytes) {
    void *table = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (table == MAP_FAILED)
        fail("out of memory");
    return table;
}
