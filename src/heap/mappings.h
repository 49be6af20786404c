// The address ranges that the program itself has mapped, counted in the profile's rows like blocks.
// Each is one object, which is freed with its last byte. Signal-safe.
#pragma once

#include "base/compiler.h"

// After the range was mapped. It replaces whatever was recorded there.
void hh_mappings_add(uintptr_t start, size_t size, const struct hh_caller *caller);

// Taken before the call that unmaps. Another thread may map the range again before it is removed
// here, and what is added after the ticket stays.
uint64_t hh_mappings_ticket(void);
void hh_mappings_remove(uintptr_t start, size_t size, uint64_t ticket);

void hh_mappings_after_fork(void);
