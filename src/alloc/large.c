#include "alloc/large.h"

#include "alloc/filling.h"
#include "alloc/high_water.h"
#include "alloc/mapping.h"
#include "alloc/metadata.h"
#include "alloc/page_map.h"
#include "alloc/store.h"

#define RECORD_BYTES (sizeof(struct hh_page) + sizeof(hh_note))
// No address space is larger, and below this no sum of sizes overflows.
#define LARGEST ((size_t)1 << HH_ADDRESS_BITS)

static _Atomic size_t total_bytes;

size_t hh_large_bytes(void) {
    return HH_LOAD(total_bytes);
}

static void count(size_t old_bytes, size_t new_bytes) {
    HH_ADD(total_bytes, new_bytes - old_bytes);
    hh_high_water_count(old_bytes, new_bytes);
}

// Only the first slice is in the map, since no valid pointer leads to any other.
static void set_entry(const struct hh_page *page, struct hh_page *entry) {
    hh_page_map_set(page->blocks, HH_SLICE, entry, 0);
}

static bool place(struct hh_page *page, size_t alignment, bool zeroed) {
    if (page->block_size <= HH_STORE_MAX && alignment <= HH_HUGE_PAGE) {
        enum hh_take use = hh_filling_expected(page->block_size) ? HH_TAKE_TO_FILL : HH_TAKE_PLAIN;
        struct hh_run run =
            hh_store_take(page->block_size, alignment, zeroed ? HH_TAKE_ZEROED : use);
        page->blocks = run.start;
        page->region = run.region;
    }
    if (!page->blocks && (page->mapping = hh_mapping_new(page->block_size, alignment)))
        page->blocks = page->mapping->start;
    // A vast calloc is the usual way to get a sparse array.
    if (page->mapping && !zeroed)
        hh_huge_offer_mapping(page->blocks, page->block_size);
    return page->blocks != NULL;
}

struct hh_page *hh_large_new(size_t size, size_t alignment, bool zeroed) {
    struct hh_page *page = size <= LARGEST ? hh_metadata_new(RECORD_BYTES) : NULL;
    if (!page)
        return NULL;
    // With one block, any odd number serves as the inverse.
    *page = (struct hh_page){
        .block_size = hh_large_usable_size(size), .inverse = 1, .capacity = 1, .has_notes = true};
    *hh_page_note(page, 0) = 0;
    if (!place(page, alignment, zeroed)) {
        hh_metadata_delete(page, RECORD_BYTES);
        return NULL;
    }
    set_entry(page, page);
    count(0, page->block_size);
    return page;
}

static bool resize_run(const struct hh_page *page, size_t bytes) {
    struct hh_run difference = {page->blocks + HH_MIN(bytes, page->block_size), page->region};
    if (bytes > page->block_size)
        return bytes <= HH_STORE_MAX && hh_store_take_at(difference, bytes - page->block_size);
    hh_store_put(difference, page->block_size - bytes);
    return true;
}

// Leaves the page out of the map: an address is anybody's as soon as it is given up.
static bool resize(struct hh_page *page, size_t bytes) {
    set_entry(page, NULL);
    if (!(page->region ? resize_run(page, bytes) : hh_mapping_resize(page->mapping, bytes)))
        return false;
    count(page->block_size, bytes);
    page->block_size = bytes;
    return true;
}

void hh_large_delete(struct hh_page *page) {
    resize(page, 0);
    hh_metadata_delete(page, RECORD_BYTES);
}

bool hh_large_resize(struct hh_page *page, size_t size) {
    if (size > LARGEST)
        return false;
    // A block that is growing keeps the room that it was given for that.
    size_t bytes = hh_large_usable_size(size);
    bool resized =
        bytes == page->block_size || (bytes < page->block_size && size >= page->requested);
    if (!resized) {
        resized = resize(page, bytes);
        if (!page->region)
            page->blocks = page->mapping->start;
        set_entry(page, page);
    }
    if (resized)
        page->requested = size;
    return resized;
}
