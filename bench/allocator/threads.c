// Workloads on several threads.

#include "support.h"
#include "workloads.h"

#include <semaphore.h>

struct worker {
    pthread_t thread;
    void **slots;
    size_t slot_count, count;
    uint64_t random;
};

static void *replace_blocks(void *argument) {
    struct worker *worker = argument;
    replace_at_random(worker->slots, worker->slot_count, worker->count, &worker->random);
    return NULL;
}

static void *replace_blocks_and_clean_up(void *argument) {
    struct worker *worker = argument;
    replace_blocks(worker);
    destroy_all(worker->slots, worker->slot_count);
    memset(worker->slots, 0, worker->slot_count * sizeof *worker->slots);
    return NULL;
}

struct team {
    void *(*work)(void *);
    size_t threads;      // that run at once
    size_t generations;  // of threads; each takes over the slots of one that has ended
    size_t slots, count; // for each thread
};

static void run_team(struct team team) {
    struct worker *workers = map_table(team.threads * sizeof *workers);
    for (size_t i = 0; i < team.threads; i++)
        workers[i] = (struct worker){.slots = map_table(team.slots * sizeof(void *)),
                                     .slot_count = team.slots,
                                     .count = team.count,
                                     .random = i + 1};
    for (size_t generation = 0; generation <= team.generations; generation++) {
        for (size_t i = 0; i < team.threads; i++) {
            if (generation > 0)
                pthread_join(workers[i].thread, NULL);
            if (generation < team.generations)
                workers[i].thread = start_thread(team.work, &workers[i]);
        }
    }
    for (size_t i = 0; i < team.threads; i++)
        destroy_all(workers[i].slots, team.slots);
}

void random_sizes_on_2_threads(size_t count) {
    run_team((struct team){replace_blocks_and_clean_up, .threads = 2, .generations = 1,
                           .slots = 8192, .count = count});
}

void random_sizes_on_64_threads(size_t count) {
    run_team((struct team){replace_blocks_and_clean_up, .threads = 64, .generations = 1,
                           .slots = 2048, .count = count});
}

void outliving_blocks(size_t count) {
    run_team((struct team){replace_blocks, .threads = 2, .generations = count, .slots = 16384,
                           .count = 32768});
}

void thread_churn(size_t count) {
    run_team((struct team){replace_blocks_and_clean_up, .threads = 4, .generations = count,
                           .slots = 64, .count = 256});
}

// Messages travel in batches, so that the allocator costs more than the queue does.
enum { BATCH = 1024, BATCHES = 16 };

struct queue {
    sem_t empty, full;
    size_t count;
    void *batches[BATCHES][BATCH];
};

static void wait_for(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0)
        continue; // interrupted by a signal
}

static void *consume(void *argument) {
    struct queue *queue = argument;
    for (size_t i = 0; i < queue->count; i++) {
        wait_for(&queue->full);
        destroy_all(queue->batches[i % BATCHES], BATCH);
        sem_post(&queue->empty);
    }
    return NULL;
}

void hand_off(size_t count) {
    struct queue *queue = map_table(sizeof *queue);
    queue->count = count;
    sem_init(&queue->empty, 0, BATCHES);
    sem_init(&queue->full, 0, 0);
    pthread_t consumer = start_thread(consume, queue);
    uint64_t random = 1;
    for (size_t i = 0; i < count; i++) {
        wait_for(&queue->empty);
        for (size_t j = 0; j < BATCH; j++)
            queue->batches[i % BATCHES][j] = create(random_size(&random, 16, 5));
        sem_post(&queue->full);
    }
    pthread_join(consumer, NULL);
}
