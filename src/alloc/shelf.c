#include "alloc/shelf.h"

#include "alloc/filling.h"
#include "alloc/guard.h"
#include "alloc/misuse.h"
#include "alloc/page_map.h"
#include "base/memory.h"

enum { NEARLY_EMPTY = 16 };
// Threads that share pages also share locks and cache lines, so a shelf lends only while it has
// this much to spare, and one free block for so many that are out.
#define LEAST_TO_LEND (256 * HH_KIB)
#define LENT_PER_SPARE 4
// Sorting a batch by shelf saves locks, but takes a pass over it for each shelf.
#define MOST_SORTING_PASSES 8

static struct hh_shelf *_Atomic first_shelf;

struct hh_lock hh_lenders_lock;
static struct hh_shelf *_Atomic lenders[2][HH_CLASS_COUNT];

struct hh_shelf *hh_first_shelf(void) {
    return first_shelf;
}

struct hh_shelf *hh_shelf_new(size_t size_class, bool sampled) {
    struct hh_shelf *shelf = hh_permanent(sizeof *shelf, HH_USE_METADATA);
    if (!shelf)
        return NULL;
    shelf->size_class = (uint8_t)size_class;
    shelf->sampled = sampled;
    shelf->next = first_shelf;
    if (hh_holds_all_locks)
        hh_lock(&shelf->lock);
    first_shelf = shelf;
    return shelf;
}

static void open_page(struct hh_shelf *shelf, struct hh_page *page) {
    if (!shelf->open)
        shelf->open = page->previous = page;
    page->next = shelf->open;
    page->previous = shelf->open->previous;
    page->previous->next = page;
    page->next->previous = page;
}

static void close_page(struct hh_shelf *shelf, struct hh_page *page) {
    page->previous->next = page->next;
    page->next->previous = page->previous;
    if (shelf->open == page)
        shelf->open = page->next == page ? NULL : page->next;
}

static size_t take_locked(struct hh_shelf *shelf, void **out, size_t wanted) {
    size_t taken = 0;
    while (taken < wanted && shelf->open) {
        struct hh_page *page = shelf->open;
        size_t count = HH_MIN(wanted - taken, page->free_count);
        hh_page_take(page, out + taken, count);
        taken += count;
        if (!page->free_count)
            close_page(shelf, page);
    }
    HH_ADD_ALONE(shelf->lent, taken);
    shelf->spare -= taken;
    return taken;
}

size_t hh_shelf_take(struct hh_shelf *shelf, void **out, size_t wanted) {
    hh_enter(&shelf->lock);
    size_t taken = take_locked(shelf, out, wanted);
    hh_leave(&shelf->lock);
    return taken;
}

static bool can_lend(const struct hh_shelf *shelf) {
    return shelf->spare * hh_classes.size[shelf->size_class] >= LEAST_TO_LEND &&
           shelf->spare * LENT_PER_SPARE >= HH_LOAD(shelf->lent);
}

static struct hh_shelf *_Atomic *lenders_like(const struct hh_shelf *shelf) {
    return &lenders[shelf->sampled][shelf->size_class];
}

// With the shelf's lock held.
static void offer_if_able(struct hh_shelf *shelf) {
    if (shelf->offered || !can_lend(shelf))
        return;
    shelf->offered = true;
    hh_enter(&hh_lenders_lock);
    shelf->next_lender = HH_LOAD(*lenders_like(shelf));
    HH_STORE(*lenders_like(shelf), shelf);
    hh_leave(&hh_lenders_lock);
}

static struct hh_shelf *take_lender(struct hh_shelf *_Atomic *list) {
    if (!HH_LOAD(*list))
        return NULL;
    hh_enter(&hh_lenders_lock);
    struct hh_shelf *lender = HH_LOAD(*list);
    if (lender)
        HH_STORE(*list, lender->next_lender);
    hh_leave(&hh_lenders_lock);
    return lender;
}

size_t hh_shelf_borrow(const struct hh_shelf *shelf, void **out, size_t wanted) {
    size_t taken = 0;
    for (struct hh_shelf *lender; !taken && (lender = take_lender(lenders_like(shelf)));) {
        hh_enter(&lender->lock);
        if (can_lend(lender))
            taken = take_locked(lender, out, wanted);
        lender->offered = false;
        offer_if_able(lender);
        hh_leave(&lender->lock);
    }
    return taken;
}

size_t hh_shelf_take_fresh(struct hh_shelf *shelf, void **out, size_t wanted) {
    size_t size = hh_classes.size[shelf->size_class];
    bool will_fill = size > HH_BUFFER_MIN ? hh_filling_expected(size)
                                          : HH_LOAD(shelf->lent) * size >= HH_SLICE / 2;
    struct hh_page *page = hh_page_new(shelf, shelf->size_class, shelf->sampled, will_fill);
    if (!page)
        return 0;
    hh_enter(&shelf->lock);
    open_page(shelf, page);
    // Another page may have opened meanwhile, and this one must not stay wholly free.
    shelf->open = page;
    shelf->spare += page->capacity;
    size_t taken = take_locked(shelf, out, wanted);
    hh_leave(&shelf->lock);
    return taken;
}

// One pass over a batch: frees the blocks of one shelf, and keeps the others for the next pass.
struct pass {
    struct hh_shelf *shelf;
    size_t freed, nearly_empty;
    struct hh_page *emptied; // linked by `next`
};

static HH_COLD _Noreturn void reject(struct pass *pass, const void *block, bool was_free) {
    hh_leave(&pass->shelf->lock);
    if (was_free)
        hh_double_free(block);
    hh_invalid_pointer(block);
}

// Frees the blocks from `at` onwards for as long as they lie on `page`, and returns the next one.
HH_INLINE void **put_on_page(struct pass *pass, struct hh_page *page, void **at, void **end) {
    const struct hh_page fixed = *page;
    void **first = at;
    size_t index = hh_page_index(&fixed, *at);
    if (HH_UNLIKELY(index >= fixed.capacity))
        reject(pass, *at, false);
    // Neighbours are often freed together, and would each wait for the last one's store.
    size_t word_index = index / 64;
    uint64_t word = page->free_bits[word_index];
    do {
        if (HH_UNLIKELY(index / 64 != word_index))
            word = page->free_bits[word_index = index / 64];
        if (HH_UNLIKELY(word >> index % 64 & 1))
            reject(pass, *at, true);
        page->free_bits[word_index] = word |= UINT64_C(1) << index % 64;
    } while (++at < end && (index = hh_page_index(&fixed, *at)) < fixed.capacity);

    if (!fixed.free_count)
        open_page(pass->shelf, page);
    page->free_count += (uint16_t)(at - first);
    pass->freed += (size_t)(at - first);
    pass->nearly_empty += page->capacity - page->free_count <= NEARLY_EMPTY;
    if (page->free_count == page->capacity) {
        close_page(pass->shelf, page);
        pass->shelf->spare -= page->capacity;
        page->next = pass->emptied;
        pass->emptied = page;
    }
    return at;
}

size_t hh_shelves_put(void **blocks, size_t count) {
    size_t nearly_empty = 0;
    for (unsigned passes = 0; count; passes++) {
        struct hh_page *page = hh_page_of(blocks[0]);
        if (!page || !page->shelf)
            hh_invalid_pointer(blocks[0]);
        struct pass pass = {.shelf = page->shelf};
        void **at = blocks, **end = blocks + count;
        count = 0;
        hh_enter(&pass.shelf->lock);
        while (at < end) {
            page = hh_page_of(*at);
            if (HH_LIKELY(page && page->shelf == pass.shelf))
                at = put_on_page(&pass, page, at, end);
            else if (passes < MOST_SORTING_PASSES)
                blocks[count++] = *at++;
            else
                break;
        }
        HH_ADD_ALONE(pass.shelf->lent, -pass.freed);
        pass.shelf->spare += pass.freed;
        offer_if_able(pass.shelf);
        hh_leave(&pass.shelf->lock);
        if (at < end) {
            blocks = at;
            count = (size_t)(end - at);
        }
        while ((page = pass.emptied)) {
            pass.emptied = page->next;
            hh_page_delete(page);
        }
        nearly_empty += pass.nearly_empty;
    }
    return nearly_empty;
}

size_t hh_shelf_trim(struct hh_shelf *shelf) {
    size_t trimmed = 0;
    hh_enter(&shelf->lock);
    for (struct hh_page *page = shelf->open; page;
         page = page->next == shelf->open ? NULL : page->next)
        trimmed += hh_page_trim(page);
    hh_leave(&shelf->lock);
    return trimmed;
}
