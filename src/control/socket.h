// The control socket of HOTHEAP_CONTROL, as docs/reference/control.md describes it. Only the helper
// thread uses it, in a table of descriptors that is its own, and no client can make that wait.
#pragma once

#include "base/compiler.h"

// Returns 0, or a negated error number.
int hh_socket_open(void);
// Serves the clients that are ready, after waiting at most this many nanoseconds for one.
void hh_socket_serve(uint64_t patience);
// In a forked child, which has the clients' memory but none of their descriptors.
void hh_socket_forget(void);
