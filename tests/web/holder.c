// Ends with 1 MiB held from one line of fill, and 3 KiB from a call on another.
#include <stdlib.h>

void *held[4];

__attribute__((noinline)) static void *small_block(void) {
    return malloc(1024);
}

__attribute__((noinline)) static void fill(void) {
    held[0] = malloc(1 << 20);
    for (int i = 1; i < 4; i++)
        held[i] = small_block();
}

int main(void) {
    fill();
    return 0;
}
