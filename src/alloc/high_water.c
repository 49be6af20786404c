#include "alloc/high_water.h"

HH_THREAD_LOCAL size_t hh_high_water_rise;

static _Atomic size_t taken, mark;

void hh_high_water_count(size_t old_bytes, size_t new_bytes) {
    size_t change = new_bytes - old_bytes;
    size_t level = hh_align_up(HH_ADD(taken, change) + change, HH_MIB), old = HH_LOAD(mark);
    while (new_bytes > old_bytes && level > old) {
        if (atomic_compare_exchange_weak(&mark, &old, level)) {
            hh_high_water_rise += level - old;
            return;
        }
    }
}
