// The CPU profile from cpu-on to cpu-off. Its client lends a file, in which the helper thread keeps
// a copy, so that the profile outlives a process that ends first and can write nowhere itself.
#pragma once

#include "profile/output.h"

// These are for the helper thread, in whose table the descriptor is.

// Takes over `file`, which is negative if the client sent none. No effect if it runs already.
void hh_switched_start(int file);
// False if it was not running.
bool hh_switched_stop(struct hh_bytes *profile);
// Renews the copy if that is due or wanted. Returns the time until it must be called again.
uint64_t hh_switched_tend(void);
// Where the copy is, or "". It needs HH_PATH_ROOM bytes.
void hh_switched_path(char *path);

// For any other thread, and signal-safe: has the helper renew the copy, and waits for that.
void hh_switched_save(void);
// In a forked child.
void hh_switched_forget(void);
