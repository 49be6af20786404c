// Compiled with a frame pointer and without unwind data, as the vDSO is on aarch64.
#include "stacks/cases.h"

void call_without_tables(void (*function)(void)) {
    volatile char room[200];
    ENTER();
    room[0] = 0;
    function();
    room[1] = room[0];
    LEAVE();
}
