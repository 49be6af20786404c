// Allocates and computes known amounts in known functions.
#include "cpu_time.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define NAMED __attribute__((noinline))

void save_tcmalloc_profile(bool growth, const char *path);

static void *volatile last;

NAMED void keep_large(void) {
    for (int i = 0; i < 3; i++)
        last = malloc(2 << 20);
}

NAMED void keep_small(int count) {
    for (int i = 0; i < count; i++)
        last = malloc(1000);
}

NAMED void churn(void) {
    for (int i = 0; i < 500; i++)
        free(last = malloc(4096));
}

NAMED void serve(int count) {
    keep_small(count);
    churn();
}

NAMED void spin(double seconds) {
    FOR_CPU_MILLISECONDS (seconds * 1000)
        for (volatile int i = 0; i < 1000000; i++) {
        }
}

// Takes the number of small blocks to keep, the seconds to spin, and optionally `sample` or
// `growth` with a file for that profile of tcmalloc's.
int main(int argc, char **argv) {
    if (argc > 4) // tcmalloc takes its first sample only after 16 MiB
        free(last = malloc(17 << 20));
    keep_large();
    serve(argc > 1 ? atoi(argv[1]) : 2000);
    spin(argc > 2 ? atof(argv[2]) : 0);
    if (argc > 4)
        save_tcmalloc_profile(strcmp(argv[3], "growth") == 0, argv[4]);
    return 0;
}
