// aarch64's unwind tables mark where a function signs its return address, and libunwind 1.6 rejects
// a function at that mark. Every return address is stripped anyway, so the marks can go.
#pragma once

#include <stddef.h>
#include <stdint.h>

// `entry` starts an FDE of .eh_frame in the usual encoding, and `size` bytes there can be changed.
// Stops at anything that it does not know.
void signing_erase_marks(uint8_t *entry, size_t size);
