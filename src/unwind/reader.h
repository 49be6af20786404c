// Reads DWARF's encodings from a range of memory. A read past its end gives 0 and sets `failed`.
#pragma once

#include "base/compiler.h"

struct hh_reader {
    const uint8_t *at, *end;
    bool failed;
};

// The next `size` bytes, as a range of their own.
struct hh_reader hh_take_bytes(struct hh_reader *reader, size_t size);
// `size` is 1, 2, 4 or 8.
uint64_t hh_take_unsigned(struct hh_reader *reader, size_t size);
int64_t hh_take_signed(struct hh_reader *reader, size_t size);
uint64_t hh_take_uleb(struct hh_reader *reader);
int64_t hh_take_sleb(struct hh_reader *reader);
// A pointer in one of .eh_frame's DW_EH_PE encodings, absolute or relative to its own place.
uintptr_t hh_take_pointer(struct hh_reader *reader, unsigned encoding);

HH_INLINE bool hh_has_more(const struct hh_reader *reader) {
    return reader->at < reader->end && !reader->failed;
}

HH_INLINE unsigned hh_take_byte(struct hh_reader *reader) {
    if (reader->at < reader->end)
        return *reader->at++;
    reader->failed = true;
    return 0;
}
