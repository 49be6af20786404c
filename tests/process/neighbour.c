// A library that is set up before ours: its fork handlers allocate, and guard a lock under which it
// allocates, and its destructor runs after those of a preloaded library.
#include "actor.h"

#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *kept;

static void allocate(void) {
    free(malloc(300000));
    free(malloc(40));
}

static void before_fork(void) {
    pthread_mutex_lock(&lock);
    allocate();
}

static void after_fork(void) {
    allocate();
    pthread_mutex_unlock(&lock);
}

void neighbour_allocate(void) {
    before_fork();
    after_fork();
}

void neighbour_keep_until_exit(void) {
    kept = malloc(7000);
}

__attribute__((constructor)) static void start(void) {
    if (getenv("NEIGHBOUR_WATCHES_FORK"))
        pthread_atfork(before_fork, after_fork, after_fork);
}

__attribute__((destructor)) static void stop(void) {
    free(kept);
}
