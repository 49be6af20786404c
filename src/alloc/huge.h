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
// The same for a large block in a region: for its middle only, unless `ends_too`.
bool hh_huge_offer(char *start, size_t bytes, bool ends_too);
// Undoes that around a range that is being purged, or khugepaged would fill it again.
void hh_huge_withdraw(char *start, size_t bytes);

// For a block's own fresh mapping, which must keep one advice throughout for mremap.
void hh_huge_offer_mapping(char *start, size_t bytes);
