// Ranges of bits in an array of words.
#pragma once

#include "base/compiler.h"

#define HH_BIT_WORDS(bits) (((bits) + 63) / 64)

// Returns how many bits changed.
size_t hh_bits_assign(uint64_t *words, size_t first, size_t count, bool value);

// The first bit in [from, end) that has `value`, or `end`.
size_t hh_bits_next(const uint64_t *words, size_t from, size_t end, bool value);

// The start of the first run of `count` set bits below `end` that starts at a multiple of
// `alignment`, a power of two; or `end`.
size_t hh_bits_find_run(const uint64_t *words, size_t end, size_t count, size_t alignment);

// One past the last bit below `end` that has `value`, or 0.
size_t hh_bits_last(const uint64_t *words, size_t end, bool value);
