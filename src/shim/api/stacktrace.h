#pragma once

#include "base/compiler.h"

// hh_backtrace with gperftools' types, from `context` if there is one. Signal-safe.
int hh_stack_trace(struct hh_caller caller, const void *context, void **pcs, int capacity,
                   int skip);
