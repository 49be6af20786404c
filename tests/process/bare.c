// Compiled without unwind data.
#include "actor.h"

void bare_step(void) {
    // Whoever guesses at this frame finds wild pointers.
    volatile uintptr_t litter[] = {8, UINTPTR_MAX, 0x7fff00000000, (uintptr_t)bare_step};
    run_steps(take_block());
    (void)litter[0];
}
