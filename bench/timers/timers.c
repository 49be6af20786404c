// bench_timers clock|timer NAMES THREADS PAIRS: the CPU time of a pair of clock reads, or of a
// timer.
#include <hotheap/timer.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MOST_NAMES 1024
#define MOST_THREADS 64

static char names[MOST_NAMES][24];
static unsigned long name_count, pairs;
static bool with_timers;

static void *run(void *unused) {
    for (unsigned long i = 0, name = 0; i < pairs;
         i++, name = name + 1 < name_count ? name + 1 : 0) {
        if (with_timers) {
            HOTHEAP_TIMER(names[name]);
        } else {
            struct timespec now;
            clock_gettime(CLOCK_MONOTONIC, &now);
            clock_gettime(CLOCK_MONOTONIC, &now);
        }
    }
    return unused;
}

int main(int argc, char **argv) {
    if (argc != 5)
        return 2;
    with_timers = strcmp(argv[1], "timer") == 0;
    name_count = strtoul(argv[2], NULL, 10);
    unsigned long thread_count = strtoul(argv[3], NULL, 10);
    pairs = strtoul(argv[4], NULL, 10);
    if (name_count > MOST_NAMES || thread_count > MOST_THREADS)
        return 2;
    for (unsigned i = 0; i < MOST_NAMES; i++)
        snprintf(names[i], sizeof names[i], "parse request %u", i);

    pthread_t threads[MOST_THREADS];
    clock_t start = clock();
    for (unsigned long i = 0; i < thread_count; i++)
        if (pthread_create(&threads[i], NULL, run, NULL) != 0)
            return 1;
    for (unsigned long i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    printf("ns: %.2f\n",
           (double)(clock() - start) * 1e9 / CLOCKS_PER_SEC / (double)(pairs * thread_count));
}
