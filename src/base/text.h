// Formatting without stdio, which locks and allocates. Signal-safe.
#pragma once

#include "base/compiler.h"

#include <stdarg.h>

// Each writes at `out`, may scribble on HH_NUMBER_ROOM bytes, and returns the end of the digits.
#define HH_NUMBER_ROOM 24
char *hh_put_decimal(char *out, uint64_t value);

HH_INLINE uint64_t hh_hex_digits(uint32_t value) {
    // Spread the eight nibbles over eight bytes, then turn them all into ASCII at once.
    uint64_t bytes = value;
    bytes = (bytes | bytes << 16) & UINT64_C(0x0000ffff0000ffff);
    bytes = (bytes | bytes << 8) & UINT64_C(0x00ff00ff00ff00ff);
    bytes = (bytes | bytes << 4) & UINT64_C(0x0f0f0f0f0f0f0f0f);
    uint64_t letters = ((bytes + UINT64_C(0x0606060606060606)) >> 4) & UINT64_C(0x0101010101010101);
    bytes += UINT64_C(0x3030303030303030) + letters * ('a' - '0' - 10);
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? __builtin_bswap64(bytes) : bytes;
}

HH_INLINE char *hh_put_hex(char *out, uint64_t value) {
    unsigned digits = hh_log2(value | 1) / 4 + 1;
    value <<= 64 - 4 * digits;
    uint64_t high = hh_hex_digits((uint32_t)(value >> 32)), low = hh_hex_digits((uint32_t)value);
    __builtin_memcpy(out, &high, sizeof high);
    __builtin_memcpy(out + sizeof high, &low, sizeof low);
    return out + digits;
}

// A subset of snprintf: %s %.*s %c %d %u %x %p %%, the sizes l and z, and a width such as %04u.
// Always terminates `out`, and returns the length that it holds.
size_t hh_format(char *out, size_t size, const char *format, ...) HH_PRINTF(3, 4);
size_t hh_vformat(char *out, size_t size, const char *format, va_list arguments) HH_PRINTF(3, 0);
