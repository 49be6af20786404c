// What sampling takes from a program: bench_pauses spin MILLISECONDS | threads COUNT
//
// A difference of 1% in run time drowns in noise. So `spin` reads the clock in a loop, 30 frames
// deep, and adds up the gaps in which it did not run.
#include "base/clock.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Longer gaps are other processes.
#define SHORTEST_PAUSE HH_MICROSECOND
#define LONGEST_PAUSE (200 * HH_MICROSECOND)

static HH_NOINLINE void spin(unsigned frames, uint64_t time) {
    if (frames) {
        spin(frames - 1, time);
        return;
    }
    uint64_t ran = 0, paused = 0;
    for (uint64_t before = hh_clock(CLOCK_MONOTONIC), now; ran < time; before = now) {
        now = hh_clock(CLOCK_MONOTONIC);
        if (now - before < SHORTEST_PAUSE)
            ran += now - before;
        else if (now - before < LONGEST_PAUSE)
            paused += now - before;
    }
    printf("percent: %.3f\n", 100.0 * (double)paused / (double)ran);
}

static void *nothing(void *argument) {
    return argument;
}

static void start_threads(uint64_t count) {
    uint64_t start = hh_clock(CLOCK_PROCESS_CPUTIME_ID);
    for (uint64_t i = 0; i < count; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, nothing, NULL) != 0)
            abort();
        pthread_join(thread, NULL);
    }
    printf("us: %.2f\n",
           (double)(hh_clock(CLOCK_PROCESS_CPUTIME_ID) - start) / 1e3 / (double)count);
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    uint64_t amount = strtoul(argv[2], NULL, 10);
    if (strcmp(argv[1], "spin") == 0)
        spin(25, amount * HH_MILLISECOND);
    else
        start_threads(amount);
}
