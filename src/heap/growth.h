// The allocations that took the heap to a new size: gperftools' growth profile.
#pragma once

#include "alloc/alloc.h"
#include "profile/stack_table.h"

struct hh_growth {
    struct hh_growth *earlier;
    hh_stack stack;
    size_t bytes;
};

void hh_growth_record(struct hh_thread *thread, const struct hh_request *request, size_t bytes);
// The list only grows, at its head. Signal-safe.
const struct hh_growth *hh_latest_growth(void);
