// Walks the copy of a stack that a sample carries: with libunwind where code has unwind tables,
// and by frame pointer where it has none.
#pragma once

#include "record/processes.h"

struct unwinder;

struct unwinder *unwinder_new(void);
void unwinder_free(struct unwinder *unwinder);

// The interrupted instruction of a sample that has user registers.
uint64_t unwinder_leaf(const struct sample_fields *sample);

// Appends the sample's user frames, leaf first. Returns whether they reach the root.
bool unwinder_walk(struct unwinder *unwinder, struct process *process,
                   const struct sample_fields *sample, GPtrArray *frames);
