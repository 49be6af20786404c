// Threads that add the same stacks at the same time must agree on their numbers.
#include "stacks/truth.h"

#include "profile/names.h"

#include <pthread.h>

#define THREADS 4
#define CALLS 20000

static hh_stack taken[THREADS][CALLS];
static __thread hh_stack *next;
static pthread_barrier_t barrier;

static void collect(void) {
    char label[16];
    snprintf(label, sizeof label, "label %u", truth->depth);
    hh_thread_attach()->label = truth->depth % 8 ? 0 : hh_name_id(HH_NAME_LABEL, label);
    *next++ = take();
}

static void *run(void *results) {
    truth = &(struct truth){0};
    next = results;
    pthread_barrier_wait(&barrier);
    wander(11, 30, CALLS, collect);
    return truth = NULL;
}

int main(void) {
    pthread_t threads[THREADS];
    hh_stacks_start();
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, run, taken[i]) == 0);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        CHECK(memcmp(taken[i], taken[0], sizeof *taken) == 0);
    }
    for (int call = 0; call < CALLS; call++)
        CHECK(!frames_of(taken[0][call])->cut);
}
