/* Samples a process and, once a second, prints the function that it spent the most time in.
 *
 *     cc agent.c -o agent $(pkg-config --cflags --libs hotheap_collector)
 *     ./agent PID
 */
#include <hotheap/collector.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FUNCTIONS = 1024 };

struct second {
    struct function {
        const char *name; /* lives as long as the collector */
        uint64_t nanoseconds;
    } functions[MAX_FUNCTIONS];
    size_t count;
};

static void on_sample(const struct hotheap_sample *sample, void *context) {
    struct second *second = context;
    const char *leaf = sample->frames[0]->name;
    size_t i = 0;
    while (i < second->count && strcmp(second->functions[i].name, leaf) != 0)
        i++;
    if (i == MAX_FUNCTIONS)
        return;
    if (i == second->count)
        second->functions[second->count++].name = leaf;
    second->functions[i].nanoseconds += sample->weight;
}

/* Children are followed unless the filter turns them down. */
static bool only_this_process(pid_t pid, void *wanted) {
    return pid == *(pid_t *)wanted;
}

int main(int argc, char **argv) {
    pid_t pid = argc == 2 ? (pid_t)strtol(argv[1], NULL, 10) : 0;
    struct hotheap_collector_settings settings = hotheap_collector_defaults();
    settings.pids = &pid;
    settings.pid_count = 1;
    settings.filter = only_this_process;
    settings.filter_context = &pid;

    char *error;
    struct hotheap_collector *collector = hotheap_collector_open(&settings, &error);
    if (!collector) {
        fprintf(stderr, "%s\n", error);
        free(error);
        return 1;
    }
    fprintf(stderr, "sampling %d\n", pid);

    enum hotheap_collector_end end;
    do {
        struct second second = {0};
        end = hotheap_collector_collect(collector, 1.0, on_sample, &second);
        struct function top = {"(idle)", 0};
        for (size_t i = 0; i < second.count; i++)
            if (second.functions[i].nanoseconds > top.nanoseconds)
                top = second.functions[i];
        printf("%4d ms %s\n", (int)(top.nanoseconds / 1000000), top.name);
    } while (end == HOTHEAP_COLLECTOR_TIME_UP);

    hotheap_collector_close(collector);
    return 0;
}
