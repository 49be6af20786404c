// A user of our own API.
#include "dropin/work.h"

#include <hotheap/hotheap.h>
#include <hotheap/timer.h>
#include <math.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile kept;

static struct hotheap_timer_row row_named(const char *name) {
    struct hotheap_timer_row rows[8];
    for (size_t i = hotheap_timers_read(rows, 8); i--;)
        if (strcmp(rows[i].name, name) == 0)
            return rows[i];
    return (struct hotheap_timer_row){0};
}

// One call site, so that only the label tells its samples apart.
NAMED void work(size_t bytes, int milliseconds) {
    kept = malloc(bytes);
    spin(milliseconds);
}

static void *stop_timer(void *timer) {
    CHECK(hotheap_timer_stop(timer) > 0);
    return NULL;
}

static void labels(void) {
    CHECK(!hotheap_heap_dump(NULL) && !hotheap_heap_stop() && !hotheap_heap_start(""));
    CHECK(!hotheap_cpu_dump() && !hotheap_cpu_stop() && !hotheap_cpu_start(NULL));
    pthread_t thread;
    CHECK(hotheap_heap_start("heap") && !hotheap_heap_start("other"));
    CHECK(hotheap_cpu_start("cpu.prof") && !hotheap_cpu_start("other"));
    {
        HOTHEAP_TIMER("outer");
        work(1, 50);
        {
            HOTHEAP_TIMER("inner\n# end");
            work(10, 200);
        }
        work(2, 50);
    }
    work(100, 0);
    CHECK(hotheap_heap_dump("first part") && hotheap_cpu_dump() && access("cpu.prof", F_OK) == 0);

    struct hotheap_timer *first = hotheap_timer_start("first");
    struct hotheap_timer *second = hotheap_timer_start("second");
    hotheap_timer_stop(first);
    work(1000, 0);
    struct hotheap_timer *moved = hotheap_timer_start("moved");
    work(10000, 0);
    CHECK(pthread_create(&thread, NULL, stop_timer, moved) == 0 && pthread_join(thread, NULL) == 0);
    work(2000, 0);
    hotheap_timer_stop(second);
    work(200, 0);
    CHECK(hotheap_cpu_stop() && hotheap_heap_stop() && row_named("moved").calls == 1);
}

enum { THREADS = 4, CALLS = 20000 };
static uint64_t times[2][THREADS][CALLS];

static void *time_calls(void *own) {
    for (int i = 0; i < CALLS; i++) {
        struct hotheap_timer *timer = hotheap_timer_start("call");
        if (i % 1000 == 0)
            usleep(100);
        ((uint64_t *)own)[i] = hotheap_timer_stop(timer);
    }
    return NULL;
}

static void arithmetic(void) {
    // The second round takes over the records of the first.
    for (int round = 0; round < 2; round++) {
        pthread_t threads[THREADS];
        for (int i = 0; i < THREADS; i++)
            CHECK(pthread_create(&threads[i], NULL, time_calls, times[round][i]) == 0);
        for (int i = 0; i < 1000; i++) {
            struct hotheap_timer_row row = row_named("call");
            CHECK(row.minimum <= row.mean && row.mean <= row.maximum);
        }
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
    }
    static uint64_t all[2 * THREADS * CALLS];
    memcpy(all, times, sizeof all);
    uint64_t count = sizeof all / sizeof *all, total = 0, least = UINT64_MAX, most = 0;
    for (size_t i = 0; i < count; i++) {
        total += all[i];
        least = all[i] < least ? all[i] : least;
        most = all[i] > most ? all[i] : most;
    }
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += pow((double)all[i] - (double)total / (double)count, 2);
    struct hotheap_timer_row row = row_named("call");
    CHECK(row.calls == count && row.total == total && row.mean == total / count);
    CHECK(row.minimum == least && row.maximum == most && most >= 100000);
    CHECK(fabs((double)row.deviation - sqrt(squares / (double)(count - 1))) < 1.01);
}

static void names(void) {
    static struct hotheap_timer_row all[20000], largest[10];
    char name[400];
    CHECK(!hotheap_timer_start("") && !hotheap_timer_start(NULL) && !hotheap_timer_stop(NULL));
    memset(name, 'x', sizeof name - 1);
    name[sizeof name - 1] = '\0';
    hotheap_timer_stop(hotheap_timer_start(name));
    CHECK(hotheap_timers_read(all, 1) == 1 && strlen(all[0].name) == 255);
    for (int i = 0; i < 20000; i++) {
        snprintf(name, sizeof name, "name %d", i);
        HOTHEAP_TIMER(name);
    }
    size_t count = hotheap_timers_read(all, 20000);
    CHECK(count == 16384 && hotheap_timers_read(largest, 10) == count);
    for (size_t i = 0; i < count; i++) {
        CHECK(all[i].calls == 1 && (i == 0 || all[i].total <= all[i - 1].total));
        CHECK(i >= 10 || largest[i].total == all[i].total);
    }
}

static void recurse(int depth) {
    HOTHEAP_TIMER("recursion");
    if (depth)
        recurse(depth - 1);
}

static void *leave_open(void *unused) {
    (void)unused;
    return hotheap_timer_start("left open");
}

static void *stop_inside_own(void *timer) {
    HOTHEAP_TIMER("own");
    return stop_timer(timer);
}

static void life(void) {
    recurse(999);
    CHECK(row_named("recursion").calls == 1000);
    pthread_t thread;
    void *timer;
    CHECK(pthread_create(&thread, NULL, leave_open, NULL) == 0 && !pthread_join(thread, &timer));
    CHECK(row_named("left open").calls == 0);
    CHECK(pthread_create(&thread, NULL, stop_inside_own, timer) == 0 &&
          !pthread_join(thread, NULL));
    CHECK(row_named("left open").calls == 1 && row_named("own").calls == 1);
    timer = hotheap_timer_start("across fork");
    int status;
    pid_t child = fork();
    hotheap_timer_stop(timer);
    CHECK(row_named("across fork").calls == 1);
    if (child == 0)
        _exit(hotheap_timers_read(NULL, 0) != 1);
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void statistics(void) {
    struct hotheap_heap_statistics before = hotheap_heap_measure();
    kept = malloc(8 * MIB);
    struct hotheap_heap_statistics heap = hotheap_heap_measure();
    CHECK(heap.in_use - before.in_use == 8 * MIB);
    CHECK(heap.mapped ==
          heap.in_use + heap.thread_cached + heap.fragmented + heap.retained + heap.released);
    free(kept);
    CHECK(hotheap_heap_measure().retained >= 8 * MIB && hotheap_heap_release() >= 8 * MIB);
    CHECK(hotheap_heap_measure().retained == 0);
}

SCENARIO_MAIN(SCENARIO(labels), SCENARIO(arithmetic), SCENARIO(names), SCENARIO(life),
              SCENARIO(statistics))
