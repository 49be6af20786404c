// With LD_BIND_NOT, spends nearly all of its time in the lazy binder.
#include <stdlib.h>
#include <time.h>

static volatile int sink;

static __attribute__((noinline)) void call_libc(void) {
    for (int i = 0; i < 100; i++)
        sink = abs(i);
}

int main(void) {
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 2;)
        call_libc();
}
