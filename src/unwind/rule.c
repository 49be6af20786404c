#include "unwind/rule.h"

#include "unwind/cfi.h"
#include "unwind/expression.h"

#define WORD ((int32_t)sizeof(uintptr_t))

static _Atomic uintptr_t fiber_return_address;

void hh_rules_start(void) {
    uintptr_t stack[32];
    ucontext_t fiber = {.uc_stack = {.ss_sp = stack, .ss_size = sizeof stack}};
    makecontext(&fiber, hh_rules_start, 0);
    HH_STORE(fiber_return_address, hh_fiber_return_address(&fiber));
}

static bool trampoline_starts_at(uintptr_t start) {
    size_t size = sizeof HH_TRAMPOLINE_CODE - 1;
    return hh_probe(start, size) && memcmp((const void *)start, HH_TRAMPOLINE_CODE, size) == 0;
}

// It is either returned to, or interrupted at one of its two instructions.
static bool is_trampoline(uintptr_t address) {
    return HH_HAS_WALKER && (trampoline_starts_at(address + 1) || trampoline_starts_at(address) ||
                             trampoline_starts_at(address - HH_TRAMPOLINE_CALL));
}

static struct hh_rule back_chain_rule(enum hh_rule_kind kind) {
    return (struct hh_rule){.kind = kind, .pc_offset = 2 * WORD};
}

static struct hh_rule reduce(const struct hh_row *row) {
    const struct hh_columns *columns = &row->columns;
    struct hh_column cfa = columns->cfa, pc = columns->registers[row->return_column];
    struct hh_column fp = columns->registers[HH_REGISTER_FP];
    const struct hh_rule general = {.kind = HH_RULE_GENERAL};
    if (pc.how == HH_SAVED_NOWHERE)
        return (struct hh_rule){.kind = HH_RULE_ROOT};
    if (HH_HAS_BACK_CHAIN) {
        // The tables need only say whether the frame is set up, so no frame pointer is needed.
        struct hh_rule rule = back_chain_rule(HH_RULE_REALIGNED);
        bool set_up = cfa.how == HH_SAVED_IN_REGISTER && columns->cfa_offset > 0 &&
                      pc.how == HH_SAVED_AT_OFFSET && pc.value == rule.pc_offset;
        return set_up ? rule : general;
    }
    if (pc.how != HH_SAVED_AT_OFFSET || pc.value > -WORD || row->is_signal_frame ||
        columns->registers[HH_REGISTER_SP].how != HH_SAVED_UNCHANGED)
        return general;

    struct hh_rule rule = {.pc_offset = pc.value, .saves_fp = fp.how != HH_SAVED_UNCHANGED};
    if (cfa.how == HH_SAVED_IS_EXPRESSION && fp.how == HH_SAVED_AT_EXPRESSION) {
        rule.kind = HH_RULE_REALIGNED;
        rule.from_fp = true;
        bool matches = hh_is_fp_relative(hh_row_expression(row, cfa), true, &rule.cfa_offset) &&
                       hh_is_fp_relative(hh_row_expression(row, fp), false, &rule.fp_offset);
        return matches ? rule : general;
    }
    rule.cfa_offset = columns->cfa_offset;
    rule.fp_offset = rule.saves_fp ? fp.value : pc.value;
    rule.from_fp = cfa.value == HH_REGISTER_FP;
    bool plain = cfa.how == HH_SAVED_IN_REGISTER && (rule.from_fp || cfa.value == HH_REGISTER_SP) &&
                 (!rule.saves_fp || (fp.how == HH_SAVED_AT_OFFSET && fp.value < pc.value));
    return plain ? rule : general;
}

struct hh_rule hh_rule_at(const struct hh_module *module, uintptr_t address) {
    if (address + 1 == HH_LOAD(fiber_return_address))
        return (struct hh_rule){.kind = HH_RULE_FIBER};
    struct hh_row row;
    bool described = hh_find_row(module, address, &row);
    if ((!described || row.is_signal_frame) && is_trampoline(address))
        return (struct hh_rule){.kind = HH_RULE_SIGNAL};
    if (described)
        return reduce(&row);
    if (HH_HAS_BACK_CHAIN)
        return back_chain_rule(HH_RULE_GUESSED);
    return (struct hh_rule){.kind = HH_RULE_GUESSED,
                            .cfa_offset = (HH_SAVED_FP_INDEX + 2) * WORD,
                            .pc_offset = -WORD,
                            .fp_offset = -2 * WORD,
                            .from_fp = true,
                            .saves_fp = true};
}
