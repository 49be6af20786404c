// How to step from one address to its caller, reduced from the unwind data to a few numbers.
#pragma once

#include "unwind/module.h"

enum hh_rule_kind {
    HH_RULE_PLAIN,     // the CFA is the stack or frame pointer plus an offset
    HH_RULE_REALIGNED, // the CFA is stored in the frame, and fp_offset is from the frame pointer
    HH_RULE_GUESSED,   // no unwind data: as plain, in the hope of a frame pointer
    HH_RULE_SIGNAL,    // the trampoline that a handler returns to
    HH_RULE_GENERAL,   // needs other registers, or the whole of DWARF
    HH_RULE_ROOT,      // has no caller
    HH_RULE_FIBER,     // the root of a stack from makecontext
};

// The CFA (canonical frame address) is the caller's stack pointer. In a plain rule,
// fp_offset <= pc_offset < 0, and the two are equal when the frame pointer is not saved.
struct hh_rule {
    int32_t cfa_offset;
    int32_t pc_offset, fp_offset; // from the CFA to the caller's saved registers
    uint8_t kind;
    bool from_fp, saves_fp;
    uint8_t unused; // no padding, so that rules compare as bytes
};

// Learns what the C library does not describe. Needs a few KiB of stack.
void hh_rules_start(void);

// `module` may be NULL.
struct hh_rule hh_rule_at(const struct hh_module *module, uintptr_t address);
