// What the program may change at any time.
#pragma once

#include "base/compiler.h"

enum hh_retention { HH_RETAIN_SOME, HH_RETAIN_NONE, HH_RETAIN_ALL };

struct hh_tuning {
    _Atomic size_t heap_limit;           // bytes in pages and large blocks; 0 for none
    _Atomic size_t cache_budget;         // what all thread caches together may grow by
    _Atomic enum hh_retention retention; // of free slices
};

extern HH_HIDDEN struct hh_tuning hh_tuning;
