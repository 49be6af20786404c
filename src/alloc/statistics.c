#include "alloc/statistics.h"

#include "alloc/cache.h"
#include "alloc/large.h"
#include "alloc/mapping.h"
#include "alloc/shelf.h"
#include "alloc/store.h"
#include "base/memory.h"
#include "base/residency.h"

static size_t less(size_t whole, size_t part) {
    return whole - HH_MIN(whole, part);
}

struct hh_alloc_statistics hh_alloc_statistics(void) {
    size_t lent = hh_large_bytes(), cached = 0;
    for (struct hh_shelf *shelf = hh_first_shelf(); shelf; shelf = shelf->next)
        lent += HH_LOAD(shelf->lent) * hh_classes.size[shelf->size_class];
    for (struct hh_thread *thread = hh_first_thread(); thread; thread = thread->next) {
        const struct hh_cache *cache = thread->parts[HH_PART_ALLOC];
        cached += cache ? hh_cache_bytes(cache) : 0;
    }
    size_t mappings = 0, mapping_bytes = 0;
    for (struct hh_mapping *mapping = hh_first_mapping(); mapping; mapping = mapping->next) {
        mappings += mapping->bytes > 0;
        mapping_bytes += mapping->bytes;
    }
    size_t used = hh_store_used_bytes(), dirty = hh_store_dirty_bytes();
    size_t mapped = hh_mapped_bytes(HH_USE_HEAP);
    return (struct hh_alloc_statistics){
        .in_use = less(lent, cached),
        .thread_cached = cached,
        .page_free = less(used, lent),
        .store_dirty = dirty,
        .store_clean = less(mapped, used + dirty),
        .mapped = mapped,
        .own_mappings = mappings,
        .own_mapping_bytes = mapping_bytes,
    };
}

void hh_class_statistics(struct hh_class_statistics classes[HH_CLASS_COUNT]) {
    for (size_t i = 0; i < HH_CLASS_COUNT; i++)
        classes[i] = (struct hh_class_statistics){.block_size = hh_classes.size[i]};
    for (struct hh_shelf *shelf = hh_first_shelf(); shelf; shelf = shelf->next)
        classes[shelf->size_class].in_use +=
            HH_LOAD(shelf->lent) * hh_classes.size[shelf->size_class];
    for (struct hh_thread *thread = hh_first_thread(); thread; thread = thread->next) {
        const struct hh_cache *cache = thread->parts[HH_PART_ALLOC];
        for (size_t i = 1; cache && i < HH_CLASS_COUNT; i++)
            classes[i].thread_cached += hh_cache_class_bytes(cache, i);
    }
    for (size_t i = 1; i < HH_CLASS_COUNT; i++)
        classes[i].in_use = less(classes[i].in_use, classes[i].thread_cached);
}

size_t hh_alloc_resident_bytes(void) {
    size_t resident = 0;
    for (struct hh_mapping *mapping = hh_first_mapping(); mapping; mapping = mapping->next)
        resident += hh_resident_bytes(mapping->start, mapping->bytes);
    for (struct hh_region *region = hh_first_region(); region; region = region->next)
        resident += hh_resident_bytes(region->start, region->slices * HH_SLICE);
    return resident;
}
