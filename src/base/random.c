#include "base/random.h"

#include "base/clock.h"

#include <unistd.h>

uint64_t hh_random_seed(void) {
    static _Atomic uint64_t calls;
    uint64_t state = hh_clock(CLOCK_REALTIME);
    state = hh_random(&state) ^ ((uint64_t)getpid() << 32) ^ HH_ADD(calls, 1);
    return hh_random(&state);
}
