// Finds which of a set of address ranges holds an address. They may nest or overlap.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct range {
    uint64_t start, end;
    uint64_t reach; // the greatest end up to this range, which bounds the search backwards
    uint64_t item;
};

// All zero is empty. Add every range, sort, then find.
struct ranges {
    struct range *ranges;
    size_t count, capacity;
};

void ranges_add(struct ranges *set, uint64_t start, uint64_t end, uint64_t item);
void ranges_sort(struct ranges *set);
void ranges_clear(struct ranges *set);

// Of the ranges that hold `address`, the one that starts last, and of those the one with the
// lowest item; or NULL.
const struct range *ranges_find(const struct ranges *set, uint64_t address);
