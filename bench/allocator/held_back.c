// Workloads that the allocator was not tuned on. They show whether the tuning carries over.

#include "support.h"
#include "workloads.h"

#include <stdatomic.h>

static void run_on_threads(size_t thread_count, void *(*work)(void *), void *argument) {
    pthread_t *threads = map_table(thread_count * sizeof *threads);
    for (size_t i = 0; i < thread_count; i++)
        threads[i] = start_thread(work, argument);
    for (size_t i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
}

// A step loads some 100 MiB of records, and then drops them all.
void batches(size_t count) {
    enum { RECORDS = 600000 };
    void **records = map_table(RECORDS * sizeof *records);
    uint64_t random = 1;
    for (size_t batch = 0; batch < count; batch++) {
        for (size_t i = 0; i < RECORDS; i++)
            records[i] = create(random_size(&random, 32, 4));
        destroy_all(records, RECORDS);
    }
}

void backlog(size_t count) {
    enum { LENGTH = 32768 };
    void **ring = map_table(LENGTH * sizeof *ring);
    uint64_t random = 1;
    for (size_t i = 0; i < count; i++) {
        destroy(ring[i % LENGTH]);
        ring[i % LENGTH] = create(random_size(&random, 16, 8));
    }
    destroy_all(ring, LENGTH);
}

enum { CACHE_ENTRIES = 16384 };

struct service {
    size_t count;
    _Atomic uint64_t last_seed;
    void *_Atomic cache[CACHE_ENTRIES];
};

static struct service *run_service(size_t thread_count, void *(*work)(void *), size_t count) {
    struct service *service = map_table(sizeof *service);
    service->count = count;
    run_on_threads(thread_count, work, service);
    return service;
}

static void *replace_entries(void *argument) {
    struct service *service = argument;
    uint64_t random = ++service->last_seed;
    for (size_t i = service->count; i; i--) {
        void *entry = create(random_size(&random, 64, 7));
        destroy(atomic_exchange(&service->cache[random_below(&random, CACHE_ENTRIES)], entry));
    }
    return NULL;
}

void shared_cache(size_t count) {
    struct service *service = run_service(2, replace_entries, count);
    for (size_t i = 0; i < CACHE_ENTRIES; i++)
        destroy(service->cache[i]);
}

static void *serve_requests(void *argument) {
    enum { MOST_PARTS = 2048 };
    struct service *service = argument;
    uint64_t random = ++service->last_seed;
    void *parts[MOST_PARTS];
    for (size_t i = service->count; i; i--) {
        size_t body_size = random_size(&random, 4 * KIB, 4), made = random_size(&random, 64, 5);
        void *body = create(body_size);
        touch_pages(body, 0, body_size);
        for (size_t j = 0; j < made; j++)
            parts[j] = create(random_size(&random, 16, 4));
        while (made) {
            size_t chosen = random_below(&random, made);
            destroy(parts[chosen]);
            parts[chosen] = parts[--made];
        }
        destroy(body);
    }
    return NULL;
}

void requests(size_t count) {
    run_service(4, serve_requests, count);
}
