// A shelf holds the pages of one class that one thread allocates from. Blocks come and go in
// batches, under the shelf's own lock, and any thread may return them: memory that others free is
// reusable at once, even while the owner sleeps. A shelf with much to spare also serves the threads
// whose own have run out.
#pragma once

#include "alloc/page.h"
#include "base/lock.h"

struct hh_shelf {
    struct hh_lock lock;
    uint8_t size_class;
    bool sampled;
    bool offered; // it is among the lenders, or a borrower has just taken it from them
    size_t spare; // free blocks on its pages
    struct hh_shelf *next_lender;
    struct hh_page *open;  // a ring of the pages with free blocks, in the order they got one
    _Atomic size_t lent;   // blocks that are in use or in a cache
    struct hh_shelf *next; // in the list of all shelves; never changes
};

extern HH_HIDDEN struct hh_lock hh_lenders_lock;

// Called with the caches' lock held. NULL without memory.
struct hh_shelf *hh_shelf_new(size_t size_class, bool sampled);
struct hh_shelf *hh_first_shelf(void);

// Moves up to `wanted` free blocks to `out`, and returns their number.
size_t hh_shelf_take(struct hh_shelf *shelf, void **out, size_t wanted);
// The same from another shelf of its kind, if one has much to spare.
size_t hh_shelf_borrow(const struct hh_shelf *shelf, void **out, size_t wanted);
// The same from a new page; 0 without memory.
size_t hh_shelf_take_fresh(struct hh_shelf *shelf, void **out, size_t wanted);

// Returns blocks to their shelves, and overwrites the array. The result counts the pages that this
// left empty or nearly so: those are the pages that a few cached blocks would keep resident.
size_t hh_shelves_put(void **blocks, size_t count);

// See hh_page_trim.
size_t hh_shelf_trim(struct hh_shelf *shelf);
