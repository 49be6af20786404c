// A server in miniature. Only `leak` leaks; the other functions are what is mistaken for it.
#include <stdlib.h>

enum { ROUNDS = 4000, CACHED = 1500, BATCH = 300, SESSIONS = 200 };

static void *volatile kept, *batch[BATCH], *sessions[SESSIONS];

__attribute__((noinline)) static void leak(void) {
    kept = malloc(1000);
}

__attribute__((noinline)) static void table(void) {
    kept = malloc(5 << 20);
}

__attribute__((noinline)) static void cache(int round) {
    if (round < CACHED)
        kept = malloc(4000);
}

__attribute__((noinline)) static void sawtooth(int round) {
    for (int i = 0; round % BATCH == 0 && i < BATCH; i++)
        free(batch[i]);
    batch[round % BATCH] = malloc(10000);
}

__attribute__((noinline)) static void noise(void) {
    long slot = random() % SESSIONS;
    free(sessions[slot]);
    sessions[slot] = malloc(random() % 20000);
}

int main(void) {
    for (int round = 0; round < ROUNDS; round++) {
        if (round == ROUNDS / 4)
            table();
        leak();
        cache(round);
        sawtooth(round);
        noise();
    }
}
