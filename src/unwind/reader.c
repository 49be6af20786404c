#include "unwind/reader.h"

#include <string.h>

enum {
    POINTER_NATIVE = 0x00,
    POINTER_LEB = 0x01,
    POINTER_SIZE_MASK = 0x07, // otherwise 2, 3, 4 for 2, 4, 8 bytes
    POINTER_SIGNED = 0x08,
    POINTER_RELATIVE = 0x10,
    POINTER_BASE_MASK = 0x70,
};

struct hh_reader hh_take_bytes(struct hh_reader *reader, size_t size) {
    if (size > (size_t)(reader->end - reader->at)) {
        reader->failed = true;
        size = 0;
    }
    reader->at += size;
    return (struct hh_reader){reader->at - size, reader->at, reader->failed};
}

uint64_t hh_take_unsigned(struct hh_reader *reader, size_t size) {
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++) {
        size_t place = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? i : size - 1 - i;
        value |= (uint64_t)hh_take_byte(reader) << (8 * place);
    }
    return value;
}

static int64_t extend_sign(uint64_t value, size_t bits) {
    return bits >= 64 ? (int64_t)value : (int64_t)(value << (64 - bits)) >> (64 - bits);
}

int64_t hh_take_signed(struct hh_reader *reader, size_t size) {
    return extend_sign(hh_take_unsigned(reader, size), 8 * size);
}

uint64_t hh_take_uleb(struct hh_reader *reader) {
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        unsigned byte = hh_take_byte(reader);
        value |= shift < 64 ? (uint64_t)(byte & 0x7f) << shift : 0;
        if (byte < 0x80)
            return value;
    }
}

int64_t hh_take_sleb(struct hh_reader *reader) {
    const uint8_t *start = reader->at;
    uint64_t value = hh_take_uleb(reader);
    return reader->at == start ? 0 : extend_sign(value, 7 * (size_t)(reader->at - start));
}

uintptr_t hh_take_pointer(struct hh_reader *reader, unsigned encoding) {
    unsigned form = encoding & POINTER_SIZE_MASK, base = encoding & POINTER_BASE_MASK;
    uintptr_t origin = base == POINTER_RELATIVE ? (uintptr_t)reader->at : 0;
    if (form > 4 || base > POINTER_RELATIVE) {
        reader->failed = true;
        return 0;
    }
    if (form == POINTER_LEB)
        return origin +
               (encoding & POINTER_SIGNED ? (uintptr_t)hh_take_sleb(reader) : hh_take_uleb(reader));
    size_t size = form == POINTER_NATIVE ? sizeof(uintptr_t) : (size_t)1 << (form - 1);
    return origin + (encoding & POINTER_SIGNED ? (uintptr_t)hh_take_signed(reader, size)
                                               : hh_take_unsigned(reader, size));
}
