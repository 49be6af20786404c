// Calls malloc and free on a warm heap, each from a function of its own, for callgrind to count.

#include <stdlib.h>

enum { BLOCKS = 16, SIZE = 48, WARM_UP = 200000, ROUNDS = 10000 };

static void *blocks[BLOCKS];

__attribute__((noinline)) void call_malloc(void) {
    for (int i = 0; i < BLOCKS; i++)
        blocks[i] = malloc(SIZE + i / 4 * 16);
}

__attribute__((noinline)) void call_free(void) {
    for (int i = 0; i < BLOCKS; i++)
        free(blocks[i]);
}

int main(void) {
    for (int i = 0; i < WARM_UP; i++)
        free(malloc(SIZE + i % 4 * 16));
    for (int i = 0; i < ROUNDS; i++) {
        call_malloc();
        call_free();
    }
    return 0;
}
