#include "alloc/mapping.h"

#include "alloc/guard.h"
#include "alloc/metadata.h"
#include "alloc/page_map.h"
#include "alloc/store.h"
#include "base/memory.h"

#include <errno.h>

static struct hh_mapping *_Atomic first_mapping;
static struct hh_mapping *first_spare;

struct hh_mapping *hh_first_mapping(void) {
    return first_mapping;
}

static struct hh_mapping *new_record(void) {
    hh_enter(&hh_metadata_lock);
    struct hh_mapping *mapping = first_spare;
    if (mapping) {
        first_spare = mapping->next_spare;
    } else if ((mapping = hh_permanent(sizeof *mapping, HH_USE_METADATA))) {
        mapping->next = first_mapping;
        first_mapping = mapping;
    }
    hh_leave(&hh_metadata_lock);
    return mapping;
}

static void delete_record(struct hh_mapping *mapping) {
    hh_enter(&hh_metadata_lock);
    mapping->next_spare = first_spare;
    first_spare = mapping;
    hh_leave(&hh_metadata_lock);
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
    struct hh_mapping *mapping = new_record();
    char *start = mapping ? map_block(bytes, alignment) : NULL;
    if (start) {
        mapping->start = start;
        mapping->bytes = bytes;
        return mapping;
    }
    if (mapping)
        delete_record(mapping);
    hh_store_credit(bytes);
    return NULL;
}

// Needs address space for both sizes at once.
static char *move_aligned(const struct hh_mapping *mapping, size_t bytes) {
    char *target = map_block(bytes, 0);
    if (target && !hh_move(mapping->start, mapping->bytes, bytes, target, HH_USE_HEAP)) {
        hh_unmap(target, bytes, HH_USE_HEAP);
        return NULL;
    }
    return target;
}

// Needs it only for the growth. The block may then start in mid-slice, but no other starts there.
static char *move_anywhere(const struct hh_mapping *mapping, size_t bytes) {
    // There is no way back after the move, so the page map's memory comes first.
    struct hh_map_leaf *leaf = hh_map(sizeof *leaf, 0, HH_USE_METADATA);
    if (!leaf)
        return NULL;
    char *start = hh_move(mapping->start, mapping->bytes, bytes, NULL, HH_USE_HEAP);
    if (!start || !hh_page_map_add_leaf(start, leaf))
        hh_unmap(leaf, sizeof *leaf, HH_USE_METADATA);
    return start;
}

static bool extend(struct hh_mapping *mapping, size_t bytes) {
    int error = hh_extend(mapping->start, mapping->bytes, bytes, HH_USE_HEAP);
    // If the program has split the mapping, a move would fail too, and perhaps only after the
    // kernel has given up the target, which another thread may then get.
    if (error != ENOMEM)
        return !error;
    char *start = move_aligned(mapping, bytes);
    if (!start && !(start = move_anywhere(mapping, bytes)))
        return false;
    mapping->start = start;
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
    if (!bytes)
        delete_record(mapping);
    return true;
}
