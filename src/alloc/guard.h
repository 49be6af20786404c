// How the allocator takes its locks. Order: caches, shelves (one at a time), lenders, store,
// metadata.
#pragma once

#include "base/lock.h"

// Set on a thread that holds every lock for fork, so that fork handlers can allocate.
extern HH_HIDDEN HH_THREAD_LOCAL bool hh_holds_all_locks;

HH_INLINE void hh_enter(struct hh_lock *lock) {
    if (HH_LIKELY(!hh_holds_all_locks))
        hh_lock(lock);
}

HH_INLINE void hh_leave(struct hh_lock *lock) {
    if (HH_LIKELY(!hh_holds_all_locks))
        hh_unlock(lock);
}
