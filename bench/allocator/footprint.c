// Prints resident bytes in three situations: bench_footprint start | threads COUNT | release BYTES

#include "support.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { IDLE_SECONDS = 10 };

// From the page tables, as the kernel's counters lag; and without stdio, which allocates.
static size_t resident_bytes(void) {
    char text[4096] = "";
    int file = open("/proc/self/smaps_rollup", O_RDONLY);
    const char *line = read(file, text, sizeof text - 1) > 0 ? strstr(text, "\nRss:") : NULL;
    if (!line)
        fail("cannot read /proc/self/smaps_rollup");
    close(file);
    return strtoull(line + strlen("\nRss:"), NULL, 10) * KIB;
}

static void work_briefly(void) {
    void *blocks[32];
    uint64_t random = 1;
    for (size_t i = 0; i < 32; i++)
        blocks[i] = create(random_size(&random, 16, 6));
    destroy_all(blocks, 32);
}

static void *work_then_idle(void *barrier) {
    work_briefly();
    pthread_barrier_wait(barrier);
    for (;;)
        pause();
    return NULL;
}

static size_t bytes_per_idle_thread(size_t count) {
    static pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, count + 1);
    size_t before = resident_bytes();
    for (size_t i = 0; i < count; i++)
        start_thread(work_then_idle, &barrier);
    pthread_barrier_wait(&barrier);
    return (resident_bytes() - before) / count;
}

static size_t resident_after_release(size_t bytes) {
    enum { SMALLEST = 16 };
    size_t table_bytes = bytes / SMALLEST * sizeof(void *), count = 0;
    void **blocks = map_table(table_bytes);
    uint64_t random = 1;
    for (size_t made = 0; made < bytes; count++) {
        size_t size = random_size(&random, SMALLEST, 6);
        size_t place = random_below(&random, count + 1); // shuffles as it goes
        blocks[count] = blocks[place];
        blocks[place] = create(size);
        made += size;
    }
    destroy_all(blocks, count);
    munmap(blocks, table_bytes);
    for (unsigned left = IDLE_SECONDS; left > 0;)
        left = sleep(left);
    return resident_bytes();
}

int main(int argc, char **argv) {
    size_t amount = argc == 3 ? strtoull(argv[2], NULL, 10) : 0;
    work_briefly();
    if (argc == 2 && strcmp(argv[1], "start") == 0)
        printf("bytes: %zu\n", resident_bytes());
    else if (amount && strcmp(argv[1], "threads") == 0)
        printf("bytes: %zu\n", bytes_per_idle_thread(amount));
    else if (amount && strcmp(argv[1], "release") == 0)
        printf("bytes: %zu\n", resident_after_release(amount));
    else
        fail("usage: bench_footprint start | threads COUNT | release BYTES");
    return 0;
}
