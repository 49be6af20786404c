// The code of one process that has no ELF file, named from its perf-PID.map. The map is followed
// as it grows, so code that reuses an address is told from what was there before.
#pragma once

#include "record/code.h"

struct generated_code;

struct generated_code *generated_code_new(struct code *code, pid_t pid);

// Calls generated_code_catch_up first. The sites stay, as they belong to `code`.
void generated_code_free(struct generated_code *generated);

// The map is read at most once for each value of `batch`, which must not be 0.
struct site *generated_code_site(struct generated_code *generated, uint64_t address,
                                 uint64_t batch);

// Names the sites whose entries were written after they were sampled.
void generated_code_catch_up(struct generated_code *generated);
