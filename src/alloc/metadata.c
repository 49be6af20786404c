#include "alloc/metadata.h"

#include "alloc/guard.h"
#include "base/memory.h"

struct spare {
    struct spare *next;
};

struct hh_lock hh_metadata_lock;
static struct spare *spares[HH_METADATA_MAX / HH_CACHE_LINE + 1];

static struct spare **spares_of(size_t size) {
    return &spares[(size + HH_CACHE_LINE - 1) / HH_CACHE_LINE];
}

void *hh_metadata_new(size_t size) {
    hh_enter(&hh_metadata_lock);
    struct spare *spare = *spares_of(size);
    if (spare)
        *spares_of(size) = spare->next;
    hh_leave(&hh_metadata_lock);
    return spare ? spare : hh_permanent(size, HH_USE_METADATA);
}

void hh_metadata_delete(void *record, size_t size) {
    struct spare *spare = record;
    hh_enter(&hh_metadata_lock);
    spare->next = *spares_of(size);
    *spares_of(size) = spare;
    hh_leave(&hh_metadata_lock);
}
