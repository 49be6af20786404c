#include "alloc/huge.h"

#include "base/memory.h"

#include <sys/mman.h>

// A buffer or a stack that is barely used is touched at its ends, so those keep small pages.
#define SMALL_ENDS (256 * HH_KIB)
// Each offer splits a mapping. Up to this heap size they cannot reach half of the kernel's limit.
#define LARGEST_HEAP_FOR_OFFERS ((size_t)64 << 30)

void hh_huge_populate(char *start) {
    hh_advise(start, HH_HUGE_PAGE, MADV_HUGEPAGE);
    if (!hh_advise(start, HH_HUGE_PAGE, MADV_POPULATE_WRITE))
        *(volatile char *)start = 0;
    hh_huge_withdraw(start, HH_HUGE_PAGE);
}

bool hh_huge_offer_within(const char *start, const char *end) {
    uintptr_t low = hh_align_up((uintptr_t)start, HH_HUGE_PAGE);
    uintptr_t high = (uintptr_t)end & ~(HH_HUGE_PAGE - 1);
    return low < high && hh_advise((void *)low, high - low, MADV_HUGEPAGE);
}

bool hh_huge_offer(char *start, size_t bytes, bool ends_too) {
    size_t margin = ends_too ? 0 : SMALL_ENDS;
    return hh_mapped_bytes(HH_USE_HEAP) <= LARGEST_HEAP_FOR_OFFERS &&
           hh_huge_offer_within(start + margin, start + bytes - margin);
}

void hh_huge_withdraw(char *start, size_t bytes) {
    uintptr_t low = (uintptr_t)start & ~(HH_HUGE_PAGE - 1);
    hh_advise((void *)low, hh_align_up((uintptr_t)start + bytes, HH_HUGE_PAGE) - low,
              MADV_NOHUGEPAGE);
}

void hh_huge_offer_mapping(char *start, size_t bytes) {
    // Once a small page is there, a fault no longer makes a huge one.
    ((volatile char *)start)[0] = ((volatile char *)start)[bytes - 1] = 0;
    hh_advise(start, bytes, MADV_HUGEPAGE);
}
