#include "alloc/bits.h"

size_t hh_bits_assign(uint64_t *words, size_t first, size_t count, bool value) {
    size_t changed = 0;
    while (count) {
        size_t here = HH_MIN(count, 64 - first % 64);
        uint64_t mask = UINT64_MAX >> (64 - here) << first % 64;
        uint64_t differing = (value ? ~words[first / 64] : words[first / 64]) & mask;
        words[first / 64] ^= differing;
        changed += differing == mask ? here : (size_t)__builtin_popcountll(differing);
        first += here;
        count -= here;
    }
    return changed;
}

size_t hh_bits_next(const uint64_t *words, size_t from, size_t end, bool value) {
    for (; from < end; from = (from | 63) + 1) {
        uint64_t matching = (value ? words[from / 64] : ~words[from / 64]) >> from % 64;
        if (matching)
            return HH_MIN(from + (size_t)__builtin_ctzll(matching), end);
    }
    return end;
}

size_t hh_bits_find_run(const uint64_t *words, size_t end, size_t count, size_t alignment) {
    for (size_t from = 0;;) {
        size_t first = hh_align_up(hh_bits_next(words, from, end, true), alignment);
        if (first + count > end)
            return end;
        from = hh_bits_next(words, first, first + count, false);
        if (from == first + count)
            return first;
    }
}

size_t hh_bits_last(const uint64_t *words, size_t end, bool value) {
    for (; end; end = (end - 1) & ~(size_t)63) {
        uint64_t word = words[(end - 1) / 64];
        uint64_t matching = (value ? word : ~word) << (63 - (end - 1) % 64);
        if (matching)
            return end - (size_t)__builtin_clzll(matching);
    }
    return 0;
}
