// Times the taking of stacks: bench_unwind hotheap|libunwind DEPTH CHANGING PATHS COUNT
//
// Each stack is DEPTH frames deep. Its outer frames stay, and the CHANGING inner ones follow one of
// PATHS paths in turn. The time of the same calls with nothing taken is subtracted.
#include "base/clock.h"
#include "profile/stack_table.h"

#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// From _start to main, then the loop and the innermost function.
#define FIXED_FRAMES 6

typedef void level(uint64_t path, unsigned left);

static level *levels[64];
static uint64_t (*taker)(void);
static unsigned changing;
static uint64_t paths, count;
static volatile uint64_t sink;

static HH_NOINLINE uint64_t take_nothing(void) {
    return 0;
}

static HH_NOINLINE uint64_t take_with_hotheap(void) {
    struct hh_caller caller = HH_CALLER();
    return hh_stack_of_caller(hh_this_thread, &caller);
}

static HH_NOINLINE uint64_t take_with_libunwind(void) {
    static void *pcs[256];
    return (uint64_t)unw_backtrace(pcs, HH_COUNT(pcs));
}

// Functions with frames of several sizes. The digits of a path pick the outer ones.
#define LEVEL(n)                                                                                   \
    static HH_NOINLINE void level_##n(uint64_t path, unsigned left) {                              \
        char room[8 + (n) % 5 * 16];                                                               \
        __asm__ volatile("" : : "r"(room), "i"(n) : "memory");                                     \
        if (left)                                                                                  \
            levels[(path + left) % HH_COUNT(levels)](path / HH_COUNT(levels), left - 1);           \
        else                                                                                       \
            sink = taker();                                                                        \
    }
#define EIGHT(each, n)                                                                             \
    each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7)
#define ALL(each)                                                                                  \
    EIGHT(each, 1)                                                                                 \
    EIGHT(each, 2)                                                                                 \
    EIGHT(each, 3) EIGHT(each, 4) EIGHT(each, 5) EIGHT(each, 6) EIGHT(each, 7) EIGHT(each, 8)
#define NAME(n) level_##n,

ALL(LEVEL)
static level *levels[] = {ALL(NAME)};

static HH_NOINLINE uint64_t time_calls(void) {
    uint64_t start = hh_clock(CLOCK_THREAD_CPUTIME_ID);
    for (uint64_t i = 0, path = 0; i < count; i++, path = path + 1 == paths ? 0 : path + 1)
        levels[path % HH_COUNT(levels)](path / HH_COUNT(levels), changing);
    return hh_clock(CLOCK_THREAD_CPUTIME_ID) - start;
}

static HH_NOINLINE uint64_t descend(unsigned frames) {
    uint64_t time = frames > 1 ? descend(frames - 1) : time_calls();
    sink = time;
    return time;
}

int main(int argc, char **argv) {
    if (argc != 6)
        return 2;
    unsigned depth = (unsigned)strtoul(argv[2], NULL, 10);
    changing = (unsigned)strtoul(argv[3], NULL, 10);
    changing -= changing > 0;
    paths = strtoul(argv[4], NULL, 10);
    count = strtoul(argv[5], NULL, 10);
    hh_stacks_start();
    hh_thread_attach();

    uint64_t times[2];
    for (int taking = 0; taking < 2; taking++) {
        bool ours = strcmp(argv[1], "hotheap") == 0;
        taker = !taking ? take_nothing : ours ? take_with_hotheap : take_with_libunwind;
        times[taking] = descend(depth - changing - FIXED_FRAMES);
    }
    printf("ns: %.2f\n", (double)(int64_t)(times[1] - times[0]) / (double)count);
}
