// With LD_BIND_NOT, spends nearly all of its time in the lazy binder.
#include "cpu_time.h"

#include <stdlib.h>

static volatile int sink;

static __attribute__((noinline)) void call_libc(void) {
    for (int i = 0; i < 100; i++)
        sink = abs(i);
}

int main(void) {
    FOR_CPU_MILLISECONDS (500)
        call_libc();
}
