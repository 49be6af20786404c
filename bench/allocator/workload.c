// Runs one workload: bench_workload NAME COUNT

#include "support.h"
#include "workloads.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static char *own_path;

static void short_life(size_t count) {
    void *slots[64] = {0};
    uint64_t random = 1;
    replace_at_random(slots, 64, count, &random);
    destroy_all(slots, 64);
}

static void process_start_up(size_t count) {
    char *words[] = {own_path, "short-life", "200", NULL};
    for (size_t i = 0; i < count; i++) {
        pid_t child;
        int status;
        if (posix_spawn(&child, own_path, NULL, NULL, words, environ) != 0 ||
            waitpid(child, &status, 0) != child || status != 0)
            fail("a child failed");
    }
}

static const struct {
    const char *name;
    void (*run)(size_t count);
} workloads[] = {
    {"random", random_sizes},       {"random-2", random_sizes_on_2_threads},
    {"pairs", tight_pairs},         {"trees", trees},
    {"hand-off", hand_off},         {"outlive", outliving_blocks},
    {"buffers", buffers},           {"huge", huge_blocks},
    {"realloc", realloc_growth},    {"calloc", zeroed_blocks},
    {"aligned", aligned_blocks},    {"threads-64", random_sizes_on_64_threads},
    {"churn", thread_churn},        {"fragment", fragmentation},
    {"start-up", process_start_up}, {"short-life", short_life},
    {"batches", batches},           {"backlog", backlog},
    {"shared-cache", shared_cache}, {"requests", requests},
};

static void *run(void *argument) {
    char **words = argument;
    for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++) {
        if (strcmp(words[0], workloads[i].name) == 0) {
            workloads[i].run(strtoull(words[1], NULL, 10));
            return NULL;
        }
    }
    fail("no such workload");
}

int main(int argc, char **argv) {
    if (argc != 3)
        fail("usage: bench_workload NAME COUNT");
    own_path = argv[0];
    call_nested(run, argv + 1);
    return 0;
}
