// DWARF's call frame information: how to find the caller's registers from one instruction.
#pragma once

#include "unwind/arch.h"
#include "unwind/module.h"
#include "unwind/reader.h"

// The CFA (canonical frame address) is the caller's stack pointer.
enum hh_saved {
    HH_SAVED_UNCHANGED,
    HH_SAVED_NOWHERE,
    HH_SAVED_AT_OFFSET, // from the CFA
    HH_SAVED_IS_OFFSET,
    HH_SAVED_IN_REGISTER,
    HH_SAVED_AT_EXPRESSION,
    HH_SAVED_IS_EXPRESSION,
};

// Small, because several rows are on the stack of a signal handler at once.
struct hh_column {
    enum hh_saved how;
    int32_t value; // an offset, a register, or the place of an expression
};

struct hh_columns {
    struct hh_column cfa; // in a register, to which cfa_offset is added, or an expression
    int32_t cfa_offset;
    struct hh_column registers[HH_REGISTER_COUNT];
};

struct hh_row {
    struct hh_columns columns;
    const uint8_t *origin; // of the places of expressions
    unsigned return_column;
    bool is_signal_frame;
};

// `module` may be NULL.
bool hh_find_row(const struct hh_module *module, uintptr_t address, struct hh_row *row);

struct hh_reader hh_row_expression(const struct hh_row *row, struct hh_column column);
