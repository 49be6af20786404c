// When to use huge pages. They fault in some twenty times faster and spare the TLB, but make memory
// resident that the program may never touch. So regions refuse them, whatever the system's default,
// and they are asked for only where the memory is likely to be used.
#pragma once

#include "base/compiler.h"

#define HH_HUGE_PAGE (2 * HH_MIB)

// Backs one huge page's worth now, with small pages if a huge one is refused.
void hh_huge_populate(char *start);

// Lets the huge pages that lie wholly in a range fault in as such. True if there are any.
bool hh_huge_offer_within(const char *start, const char *end);
// Lets the middle of a large block in a region fault in as huge pages. True if it has a middle.
bool hh_huge_offer(char *start, size_t bytes);
// Undoes that around a range that is being purged, or khugepaged would fill it again.
void hh_huge_withdraw(char *start, size_t bytes);

// For a block's own fresh mapping, which must keep one advice throughout for mremap.
void hh_huge_offer_mapping(char *start, size_t bytes);
