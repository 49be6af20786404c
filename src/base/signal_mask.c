#include "base/signal_mask.h"

// No mask that the kernel reports, since SIGKILL cannot be blocked.
#define NESTED (~(hh_signals)0)

static HH_THREAD_LOCAL bool held;

hh_signals hh_block_signals(void) {
    if (held)
        return NESTED;
    hh_signals before = hh_mask_signals(SIG_BLOCK, HH_ALL_SIGNALS);
    held = true;
    return before;
}

void hh_restore_signals(hh_signals before) {
    if (before == NESTED)
        return;
    held = false;
    hh_mask_signals(SIG_SETMASK, before);
}

bool hh_signals_are_held(void) {
    return held;
}
