// The helper thread, which exists only when a setting needs it: it writes timed dumps and serves
// the control socket.
#pragma once

#include "base/compiler.h"

// Does nothing if it is running or not needed. Not in malloc or a handler.
void hh_helper_start(void);
// Waits until it has ended.
void hh_helper_stop(void);
// In a forked child, which has none until it starts one.
void hh_helper_forget(void);
