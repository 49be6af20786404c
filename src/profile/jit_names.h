// Copies names for generated code from the runtime's /tmp/perf-PID.map into a profile. Only for
// the writer, which runs alone. Signal-safe, and needs no fresh memory.
#pragma once

#include "profile/output.h"

// The file that is being written has a frame at this address, outside every module.
void hh_jit_names_want(uintptr_t address);

// A `# jit:` line for each entry of the map that covers such an address. Without any such address
// it touches no file.
void hh_jit_names_write(struct hh_output *out);
