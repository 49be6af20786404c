// Allocates from many stacks, asks for a dump with SIGUSR2 and times it, while another thread
// allocates and notes its longest pause: bench_dump_stall STACKS EXPECTED_FILE

#include "support.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { DEPTH = 26 };

static atomic_bool probing;
static cpu_set_t cores;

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

// On one core, the pause would be the scheduler's time slice.
static void move_to_core(int rank) {
    cpu_set_t chosen = {0};
    for (int core = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &cores) && rank-- == 0)
            CPU_SET(core, &chosen);
    if (sched_setaffinity(0, sizeof chosen, &chosen) != 0)
        fail("two cores are needed");
}

static void *probe(void *longest_pause) {
    move_to_core(1);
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

// gperftools drops the signal if another thread holds its lock, so it is sent again.
static void dump(void) {
    enum { PATIENCE_SECONDS = 3 };
    do {
        double start = now();
        raise(SIGUSR2);
        while (stat(dump_path, &dump_file) != 0 && now() - start < PATIENCE_SECONDS)
            usleep(500);
        dump_seconds = now() - start;
    } while (!dump_file.st_ino);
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
    sched_getaffinity(0, sizeof cores, &cores);
    move_to_core(0);
    size_t stacks = strtoull(argv[1], NULL, 10);
    for (size_t path = 0; path < stacks; path++)
        allocate_along(path, DEPTH);

    double stall = longest_pause_during(dump);
    double noise = longest_pause_during(rest_as_long);
    printf("bytes: %lld\nseconds: %f\nstall: %f\nnoise: %f\n", (long long)dump_file.st_size,
           dump_seconds, stall, noise);
    return 0;
}
