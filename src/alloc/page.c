#include "alloc/page.h"

#include "alloc/bits.h"
#include "alloc/high_water.h"
#include "alloc/metadata.h"
#include "alloc/page_map.h"
#include "alloc/store.h"
#include "base/memory.h"

#include <string.h>
#include <sys/mman.h>

// The same for every page of a class, whatever its first block's offset, so records are reused.
static size_t record_bytes(size_t most_blocks, bool sampled) {
    return sizeof(struct hh_page) + HH_BIT_WORDS(most_blocks) * sizeof(uint64_t) +
           (sampled ? most_blocks * sizeof(hh_note) : 0);
}

// Newton's method: an odd number is its own inverse to three bits, and each step doubles them.
static uint64_t inverse_of_odd_part(uint64_t size) {
    uint64_t odd = size >> __builtin_ctzll(size), inverse = odd;
    while (odd * inverse != 1)
        inverse *= 2 - odd * inverse;
    return inverse;
}

struct hh_page *hh_page_new(struct hh_shelf *shelf, size_t size_class, bool sampled,
                            bool will_fill) {
    size_t size = hh_classes.size[size_class], bytes = hh_class_page_bytes(size_class);
    size_t words = HH_BIT_WORDS(bytes / size);
    struct hh_page *page = hh_metadata_new(record_bytes(bytes / size, sampled));
    if (!page)
        return NULL;
    struct hh_run run = hh_store_take(bytes, 0, will_fill ? HH_TAKE_TO_FILL : HH_TAKE_PLAIN);
    if (!run.start) {
        hh_metadata_delete(page, record_bytes(bytes / size, sampled));
        return NULL;
    }
    size_t stride = hh_class_stride(size_class);
    size_t skipped = (stride - (uintptr_t)run.start % stride) % stride;
    uint16_t capacity = (uint16_t)((bytes - skipped) / size);
    *page = (struct hh_page){
        .blocks = run.start + skipped,
        .shelf = shelf,
        .block_size = size,
        .inverse = inverse_of_odd_part(size),
        .capacity = capacity,
        .free_count = capacity,
        .bit_words = (uint16_t)words,
        .has_notes = sampled,
        .region = run.region,
    };
    memset(page->free_bits, 0, words * sizeof(uint64_t));
    hh_bits_assign(page->free_bits, 0, capacity, true);
    hh_page_map_set(run.start, bytes, page, sampled ? 0 : size_class);
    hh_high_water_count(0, bytes);
    return page;
}

void hh_page_delete(struct hh_page *page) {
    size_t bytes = hh_class_page_bytes(hh_class_of(page->block_size));
    struct hh_run run = {(char *)((uintptr_t)page->blocks & ~(HH_SLICE - 1)), page->region};
    hh_page_map_set(run.start, bytes, NULL, 0);
    hh_metadata_delete(page, record_bytes(bytes / page->block_size, page->has_notes));
    hh_high_water_count(bytes, 0);
    hh_store_put(run, bytes);
}

void hh_page_take(struct hh_page *page, void **out, size_t count) {
    size_t size = page->block_size;
    char *first = page->blocks;
    page->free_count -= (uint16_t)count;
    for (uint64_t *word = page->free_bits; count; word++, first += 64 * size) {
        uint64_t bits = *word;
        if (bits == UINT64_MAX && count >= 64) {
            count -= 64;
            for (size_t i = 0; i < 64; i++)
                out[count + i] = first + (63 - i) * size;
            bits = 0;
        }
        for (; bits && count; bits &= bits - 1)
            out[--count] = first + (size_t)__builtin_ctzll(bits) * size;
        *word = bits;
    }
}

size_t hh_page_trim(const struct hh_page *page) {
    size_t trimmed = 0, os_page = hh_os_page_size();
    size_t end = 0, first;
    while ((first = hh_bits_next(page->free_bits, end, page->capacity, true)) < page->capacity) {
        end = hh_bits_next(page->free_bits, first, page->capacity, false);
        uintptr_t low = hh_align_up((uintptr_t)page->blocks + first * page->block_size, os_page);
        uintptr_t high = ((uintptr_t)page->blocks + end * page->block_size) & ~(os_page - 1);
        if (low < high && hh_advise((void *)low, high - low, MADV_DONTNEED))
            trimmed += high - low;
    }
    return trimmed;
}
