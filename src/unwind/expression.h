// The DWARF expressions that unwind data uses.
#pragma once

#include "unwind/arch.h"
#include "unwind/readable.h"
#include "unwind/reader.h"

struct hh_registers {
    uint64_t known; // a bit for each value
    uintptr_t values[HH_REGISTER_COUNT];
};

HH_INLINE bool hh_get_register(const struct hh_registers *registers, uint64_t number,
                               uintptr_t *value) {
    if (number >= HH_REGISTER_COUNT || !(registers->known >> number & 1))
        return false;
    *value = registers->values[number];
    return true;
}

HH_INLINE void hh_set_register(struct hh_registers *registers, unsigned number, uintptr_t value) {
    registers->values[number] = value;
    registers->known |= UINT64_C(1) << number;
}

// `value` is the first thing on the expression's stack, and then its result.
bool hh_evaluate(struct hh_reader expression, const struct hh_registers *registers,
                 struct hh_readable *readable, uintptr_t *value);

// Whether the expression is just the frame pointer plus `offset`, or with `loaded` the word there.
bool hh_is_fp_relative(struct hh_reader expression, bool loaded, int32_t *offset);
