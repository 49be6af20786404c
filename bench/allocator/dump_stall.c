// Allocates from many stacks, asks for a dump with SIGUSR2 and times it, while another thread
// allocates and notes its longest pause: bench_dump_stall STACKS EXPECTED_FILE

#include "support.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { DEPTH = 26 };

static atomic_bool probing;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

// Each bit of `path` picks one of two call sites, so that each path is a stack of its own.
static __attribute__((noinline)) void allocate_along(size_t path, int depth) {
    if (depth == 0) {
        create(64);
    } else if (path >> (depth - 1) & 1) {
        allocate_along(path, depth - 1);
        __asm__ volatile("nop");
    } else {
        allocate_along(path, depth - 1);
        __asm__ volatile("");
    }
}

static void *probe(void *longest_pause) {
    double longest = 0, last = now();
    probing = 1;
    while (probing) {
        destroy(create(64));
        double time = now();
        if (time - last > longest)
            longest = time - last;
        last = time;
    }
    *(double *)longest_pause = longest;
    return NULL;
}

static const char *dump_path;
static struct stat dump_file;
static double dump_seconds;

static void dump(void) {
    double start = now();
    raise(SIGUSR2);
    while (stat(dump_path, &dump_file) != 0)
        usleep(500);
    dump_seconds = now() - start;
}

static void rest_as_long(void) {
    usleep(dump_seconds * 1e6);
}

static double longest_pause_during(void (*action)(void)) {
    double longest = 0;
    pthread_t thread = start_thread(probe, &longest);
    while (!probing)
        usleep(500);
    action();
    probing = 0;
    pthread_join(thread, NULL);
    return longest;
}

int main(int argc, char **argv) {
    if (argc != 3)
        fail("usage: bench_dump_stall STACKS EXPECTED_FILE");
    dump_path = argv[2];
    size_t stacks = strtoull(argv[1], NULL, 10);
    for (size_t path = 0; path < stacks; path++)
        allocate_along(path, DEPTH);

    double stall = longest_pause_during(dump);
    double noise = longest_pause_during(rest_as_long);
    printf("bytes: %lld\nseconds: %f\nstall: %f\nnoise: %f\n", (long long)dump_file.st_size,
           dump_seconds, stall, noise);
    return 0;
}
