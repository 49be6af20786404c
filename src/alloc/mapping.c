#include "alloc/mapping.h"

#include "alloc/page_map.h"
#include "alloc/store.h"
#include "base/memory.h"

static struct hh_mapping *_Atomic first_mapping;

struct hh_mapping *hh_first_mapping(void) {
    return first_mapping;
}

static struct hh_mapping *claim_record(size_t bytes) {
    struct hh_mapping *mapping;
    for (mapping = first_mapping; mapping; mapping = mapping->next) {
        size_t spare = 0;
        if (!mapping->bytes && atomic_compare_exchange_strong(&mapping->bytes, &spare, bytes))
            return mapping;
    }
    if (!(mapping = hh_permanent(sizeof *mapping, HH_USE_METADATA)))
        return NULL;
    mapping->bytes = bytes;
    mapping->next = first_mapping;
    while (!atomic_compare_exchange_weak(&first_mapping, &mapping->next, mapping))
        continue;
    return mapping;
}

static char *map_block(size_t bytes, size_t alignment) {
    // On a huge page's boundary, mremap moves whole page tables.
    alignment = HH_MAX(alignment, bytes >= HH_HUGE_PAGE ? HH_HUGE_PAGE : HH_SLICE);
    char *start = hh_map(bytes, alignment, HH_USE_HEAP);
    if (!start && hh_store_shrink())
        start = hh_map(bytes, alignment, HH_USE_HEAP);
    if (start && !hh_page_map_cover(start, HH_SLICE)) {
        hh_unmap(start, bytes, HH_USE_HEAP);
        return NULL;
    }
    return start;
}

struct hh_mapping *hh_mapping_new(size_t bytes, size_t alignment) {
    if (!hh_store_charge(bytes))
        return NULL;
    struct hh_mapping *mapping = claim_record(bytes);
    char *start = mapping ? map_block(bytes, alignment) : NULL;
    if (start) {
        mapping->start = start;
        return mapping;
    }
    if (mapping)
        mapping->bytes = 0;
    hh_store_credit(bytes);
    return NULL;
}

static bool extend(struct hh_mapping *mapping, size_t bytes) {
    if (hh_remap(mapping->start, mapping->bytes, bytes, NULL, HH_USE_HEAP))
        return true;
    char *target = map_block(bytes, 0);
    if (!target)
        return false;
    if (!hh_remap(mapping->start, mapping->bytes, bytes, target, HH_USE_HEAP)) {
        hh_unmap(target, bytes, HH_USE_HEAP);
        return false;
    }
    mapping->start = target;
    return true;
}

bool hh_mapping_resize(struct hh_mapping *mapping, size_t bytes) {
    size_t old = mapping->bytes;
    if (bytes < old) {
        hh_unmap(mapping->start + bytes, old - bytes, HH_USE_HEAP);
        hh_store_credit(old - bytes);
    } else if (!hh_store_charge(bytes - old)) {
        return false;
    } else if (!extend(mapping, bytes)) {
        hh_store_credit(bytes - old);
        return false;
    }
    mapping->bytes = bytes;
    return true;
}
