#include "alloc/fork.h"

#include "alloc/cache.h"
#include "alloc/guard.h"
#include "alloc/metadata.h"
#include "alloc/shelf.h"
#include "alloc/store.h"

HH_THREAD_LOCAL bool hh_holds_all_locks;

static void for_each_lock(void (*action)(struct hh_lock *)) {
    for (struct hh_shelf *shelf = hh_first_shelf(); shelf; shelf = shelf->next)
        action(&shelf->lock);
    action(&hh_lenders_lock);
    action(&hh_store_lock);
    action(&hh_metadata_lock);
}

// The caches' lock also keeps the list of shelves from growing.
void hh_alloc_lock_all(void) {
    hh_lock(&hh_caches_lock);
    for_each_lock(hh_lock);
    hh_holds_all_locks = true;
}

void hh_alloc_unlock_all(void) {
    hh_holds_all_locks = false;
    for_each_lock(hh_unlock);
    hh_unlock(&hh_caches_lock);
}
