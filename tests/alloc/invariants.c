#include "invariants.h"

#include "alloc/cache.h"
#include "alloc/large.h"
#include "alloc/mapping.h"
#include "alloc/shelf.h"
#include "alloc/statistics.h"
#include "alloc/store.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static bool bit(const uint64_t *words, size_t index) {
    return words[index / 64] >> index % 64 & 1;
}

static size_t check_page(const struct hh_page *page) {
    size_t free_count = 0;
    for (size_t i = 0; i < page->capacity; i++)
        free_count += bit(page->free_bits, i);
    assert_int_equal(free_count, page->free_count);
    assert_true(free_count < page->capacity); // an empty page goes back to the store
    assert_int_equal(page->block_size, hh_classes.size[page->shelf->size_class]);
    assert_int_equal(page->has_notes, page->shelf->sampled);
    bool open = false;
    const struct hh_page *first = page->shelf->open;
    for (const struct hh_page *at = first; at && !open; at = at->next == first ? NULL : at->next) {
        assert_ptr_equal(at->next->previous, at);
        open = at == page;
    }
    assert_int_equal(open, free_count > 0);
    return (page->capacity - free_count) * page->block_size;
}

struct sums {
    size_t used, dirty, lent, large;
};

// Every slice is free or belongs to exactly one page.
static void check_region(const struct hh_region *region, struct sums *sums) {
    size_t counts[HH_SET_COUNT] = {0};
    for (size_t slice = 0; slice < region->slices;) {
        const char *start = region->start + slice * HH_SLICE;
        const struct hh_page *page = hh_page_of(start);
        assert_int_equal(page == NULL, bit(region->bits[HH_FREE], slice));
        size_t bytes = !page         ? HH_SLICE
                       : page->shelf ? hh_class_page_bytes(page->shelf->size_class)
                                     : page->block_size;
        size_t size_class = page && !page->has_notes ? page->shelf->size_class : 0;
        for (size_t end = slice + bytes / HH_SLICE; slice < end; slice++) {
            assert_int_equal(bit(region->bits[HH_FREE], slice), !page);
            assert_true(!page || !bit(region->bits[HH_DIRTY], slice));
            counts[HH_FREE] += !page;
            counts[HH_DIRTY] += bit(region->bits[HH_DIRTY], slice);
            size_t at = hh_window_slice(&hh_window, region->start + slice * HH_SLICE);
            assert_true(at >= hh_window.slices || hh_window.classes[at] == size_class);
        }
        sums->used += page ? bytes : 0;
        sums->lent += page && page->shelf ? check_page(page) : 0;
        sums->large += page && !page->shelf ? bytes : 0;
    }
    assert_memory_equal(counts, region->count, sizeof counts);
    sums->dirty += counts[HH_DIRTY] * HH_SLICE;
}

static void check_cache(const struct hh_cache *cache) {
    for (size_t bin = 0; bin < HH_BIN_COUNT; bin++) {
        void **bottom = cache->bins[bin].bottom;
        assert_true(!bottom[-1] && !bottom[-2]);
        assert_true(bottom <= cache->top[bin] && cache->top[bin] <= cache->limit[bin]);
        assert_true(cache->limit[bin] - bottom <= cache->bins[bin].slots);
        for (void **slot = bottom; slot < cache->top[bin]; slot++) {
            const struct hh_page *page = hh_page_of(*slot);
            assert_int_equal(page->shelf->size_class + page->shelf->sampled * HH_CLASS_COUNT, bin);
            assert_false(bit(page->free_bits, hh_page_index(page, *slot)));
        }
    }
}

static void check_shelf(const struct hh_shelf *shelf) {
    size_t spare = 0;
    const struct hh_page *first = shelf->open;
    for (const struct hh_page *at = first; at; at = at->next == first ? NULL : at->next)
        spare += at->free_count;
    assert_int_equal(spare, shelf->spare);
}

void check_invariants(void) {
    for (const struct hh_shelf *shelf = hh_first_shelf(); shelf; shelf = shelf->next)
        check_shelf(shelf);
    struct sums sums = {0};
    for (struct hh_region *region = hh_first_region(); region; region = region->next)
        check_region(region, &sums);
    for (struct hh_mapping *mapping = hh_first_mapping(); mapping; mapping = mapping->next) {
        sums.used += mapping->bytes;
        sums.large += mapping->bytes;
    }
    assert_int_equal(sums.used, hh_store_used_bytes());
    assert_int_equal(sums.dirty, hh_store_dirty_bytes());
    assert_int_equal(sums.large, hh_large_bytes());
    for (struct hh_thread *thread = hh_first_thread(); thread; thread = thread->next) {
        if (thread->parts[HH_PART_ALLOC])
            check_cache(thread->parts[HH_PART_ALLOC]);
    }
    struct hh_alloc_statistics heap = hh_alloc_statistics();
    assert_int_equal(heap.in_use + heap.thread_cached, sums.lent + sums.large);
    assert_int_equal(heap.in_use + heap.thread_cached + heap.page_free + heap.store_dirty +
                         heap.store_clean,
                     heap.mapped);
}
