#include "unwind/walk.h"

#include "base/settings.h"
#include "unwind/cfi.h"

#define LARGEST_GUESSED_FRAME HH_MIB

static bool step_by_rule(struct hh_readable *readable, const struct hh_rule *rule,
                         struct hh_frame *frame, struct hh_slots *slots) {
    struct hh_slots read = {.used_fp = rule->from_fp};
    struct hh_frame caller = *frame;
    caller.sp = (rule->from_fp ? frame->fp : frame->sp) + rule->cfa_offset;
    bool realigned = HH_HAS_BACK_CHAIN || rule->kind == HH_RULE_REALIGNED;
    if (realigned && !hh_read_word(readable, read.sp = caller.sp, &caller.sp))
        return false;
    read.pc = caller.sp + rule->pc_offset;
    if (rule->saves_fp)
        read.fp = (realigned ? frame->fp : caller.sp) + rule->fp_offset;
    bool guesses_fp = rule->kind == HH_RULE_GUESSED && !HH_HAS_BACK_CHAIN;
    if (caller.sp <= frame->sp || (guesses_fp && frame->fp % sizeof frame->fp) ||
        (rule->saves_fp && !hh_read_word(readable, read.fp, &caller.fp)) ||
        !hh_read_word(readable, read.pc, &caller.address))
        return false;
    caller.address = hh_plain_address(caller.address) - 1;
    *frame = caller;
    *slots = read;
    return true;
}

static bool is_origin(const struct hh_walk *walk, const struct hh_frame *frame) {
    return frame->sp == walk->origin.sp && frame->address == walk->origin.address;
}

static bool guess_caller(struct hh_walk *walk, const struct hh_rule *rule, struct hh_frame *frame,
                         struct hh_slots *slots) {
    struct hh_frameless frameless = {0};
    if (walk->context && is_origin(walk, frame) && hh_probe(frame->address, HH_CODE_PEEK))
        frameless = hh_frameless_rule((const uint8_t *)frame->address);
    if (!frameless.applies)
        return step_by_rule(&walk->readable, rule, frame, slots);
    if (frameless.pushed) {
        struct hh_rule on_top = {.cfa_offset = frameless.pushed, .pc_offset = rule->pc_offset};
        return step_by_rule(&walk->readable, &on_top, frame, slots);
    }
    frame->address = hh_plain_address(hh_context_register(walk->context, HH_REGISTER_RETURN)) - 1;
    return true;
}

// Where a frame may go on above its record, a guess gives only a bound for the caller's stack
// pointer. The true one follows from where the caller keeps its own record.
static void correct_sp(struct hh_frame *caller) {
    const struct hh_site *site = hh_site_at(caller->address);
    if (!site || site->rule.kind != HH_RULE_PLAIN || site->rule.from_fp || !site->rule.saves_fp)
        return;
    uintptr_t sp = caller->fp - site->rule.fp_offset - site->rule.cfa_offset;
    if (sp - caller->sp <= LARGEST_GUESSED_FRAME)
        caller->sp = sp;
}

static bool step_by_guess(struct hh_walk *walk, const struct hh_rule *rule, struct hh_frame *frame,
                          struct hh_slots *slots) {
    if (!guess_caller(walk, rule, frame, slots))
        return false;
    if (!HH_RECORD_ENDS_FRAME) {
        correct_sp(frame);
        slots->sp = slots->fp;
    }
    return true;
}

static bool step_over_signal(struct hh_walk *walk, struct hh_frame *frame) {
    const ucontext_t *context = (const ucontext_t *)(frame->sp + HH_CONTEXT_OFFSET);
    // The general registers come first, and take less than twice their own size.
    if (!hh_can_read(&walk->readable, (uintptr_t)&context->uc_mcontext,
                     2 * sizeof walk->registers.values))
        return false;
    walk->context = context;
    walk->registers.known = 0;
    *frame = walk->origin = hh_frame_of_context(context);
    return true;
}

static bool recover(struct hh_walk *walk, const struct hh_row *row, unsigned number, uintptr_t cfa,
                    uintptr_t *value) {
    struct hh_column column = row->columns.registers[number];
    switch (column.how) {
    case HH_SAVED_UNCHANGED:
        *value = cfa;
        return number == HH_REGISTER_SP || hh_get_register(&walk->registers, number, value);
    case HH_SAVED_IN_REGISTER:
        return hh_get_register(&walk->registers, (uint64_t)column.value, value);
    case HH_SAVED_AT_OFFSET:
    case HH_SAVED_IS_OFFSET:
        *value = cfa + column.value;
        return column.how == HH_SAVED_IS_OFFSET || hh_read_word(&walk->readable, *value, value);
    case HH_SAVED_AT_EXPRESSION:
    case HH_SAVED_IS_EXPRESSION:
        *value = cfa;
        return hh_evaluate(hh_row_expression(row, column), &walk->registers, &walk->readable,
                           value) &&
               (column.how == HH_SAVED_IS_EXPRESSION ||
                hh_read_word(&walk->readable, *value, value));
    default:
        return false;
    }
}

static HH_NOINLINE bool apply_row(struct hh_walk *walk, const struct hh_row *row) {
    struct hh_column base = row->columns.cfa;
    uintptr_t cfa = 0, value;
    if (base.how == HH_SAVED_IS_EXPRESSION) {
        if (!hh_evaluate(hh_row_expression(row, base), &walk->registers, &walk->readable, &cfa))
            return false;
    } else if (hh_get_register(&walk->registers, (uint64_t)base.value, &cfa)) {
        cfa += row->columns.cfa_offset;
    } else {
        return false;
    }
    struct hh_registers caller = {0};
    for (unsigned number = 0; number < HH_REGISTER_COUNT; number++)
        if (recover(walk, row, number, cfa, &value))
            hh_set_register(&caller, number, value);
    if (!hh_get_register(&caller, row->return_column, &value))
        return false;
    // Only the lazy binder has its return address above what it calls its frame.
    struct hh_column pc = row->columns.registers[row->return_column];
    if (HH_BINDER_PUSH && pc.how == HH_SAVED_AT_OFFSET &&
        pc.value + (int)sizeof value == HH_BINDER_PUSH)
        caller.values[HH_REGISTER_SP] += HH_BINDER_PUSH;
    walk->registers = caller;
    walk->registers_address = hh_plain_address(value) - !row->is_signal_frame;
    return true;
}

static struct hh_frame trailing_frame(const struct hh_walk *walk) {
    const uintptr_t *values = walk->registers.values;
    return (struct hh_frame){walk->registers_address, values[HH_REGISTER_SP],
                             values[HH_REGISTER_FP]};
}

static void trail_at(struct hh_walk *walk, struct hh_frame frame) {
    walk->registers.known = 0;
    walk->registers_address = frame.address;
    hh_set_register(&walk->registers, HH_REGISTER_SP, frame.sp);
    hh_set_register(&walk->registers, HH_REGISTER_FP, frame.fp);
}

static HH_NOINLINE bool advance_by_row(struct hh_walk *walk, const struct hh_site *site) {
    struct hh_row row;
    return hh_find_row(site->module, walk->registers_address, &row) && apply_row(walk, &row);
}

static bool advance_registers(struct hh_walk *walk) {
    struct hh_frame frame = trailing_frame(walk);
    struct hh_slots slots;
    const struct hh_site *site = hh_site_at(frame.address);
    if (site && site->rule.kind != HH_RULE_GUESSED)
        return advance_by_row(walk, site);
    if (!site || !step_by_guess(walk, &site->rule, &frame, &slots))
        return false;
    trail_at(walk, frame);
    return true;
}

static bool step_generally(struct hh_walk *walk, struct hh_frame *frame) {
    if (!walk->registers.known) {
        trail_at(walk, walk->origin);
        for (unsigned number = 0; walk->context && number < HH_REGISTER_COUNT; number++)
            hh_set_register(&walk->registers, number, hh_context_register(walk->context, number));
    }
    for (unsigned steps = 0; steps < HH_MAX_DEPTH; steps++) {
        struct hh_frame before = trailing_frame(walk);
        if (!advance_registers(walk))
            return false;
        if (before.sp == frame->sp && before.address == frame->address) {
            *frame = trailing_frame(walk);
            return frame->sp != before.sp || frame->address != before.address;
        }
    }
    return false;
}

static bool ends_back_chain(struct hh_walk *walk, const struct hh_frame *frame) {
    uintptr_t next;
    return HH_HAS_BACK_CHAIN && hh_read_word(&walk->readable, frame->sp, &next) && !next;
}

enum hh_step hh_step(struct hh_walk *walk, const struct hh_site *site, struct hh_frame *frame,
                     struct hh_slots *slots) {
    *slots = (struct hh_slots){.used_fp = site->rule.from_fp};
    bool taken = false;
    // So that the next walk finds this frame in known memory.
    hh_can_read(&walk->readable, frame->sp, 1);
    switch (site->rule.kind) {
    case HH_RULE_ROOT:
    case HH_RULE_FIBER:
        return HH_STEP_AT_ROOT;
    case HH_RULE_GUESSED:
        // The loader's entry point, which runs the constructors, has no unwind data.
        if (hh_is_first_frame(frame->sp) || ends_back_chain(walk, frame))
            return HH_STEP_AT_ROOT;
        taken = HH_HAS_WALKER && step_by_guess(walk, &site->rule, frame, slots);
        break;
    case HH_RULE_SIGNAL:
        taken = step_over_signal(walk, frame);
        break;
    case HH_RULE_GENERAL:
        taken = step_generally(walk, frame);
        break;
    default:
        taken = step_by_rule(&walk->readable, &site->rule, frame, slots);
    }
    return taken ? HH_STEP_TAKEN : HH_STEP_FAILED;
}

unsigned hh_backtrace(const struct hh_caller *caller, const ucontext_t *context, unsigned skip,
                      uintptr_t *pcs, unsigned capacity) {
    struct hh_walk walk;
    walk.readable = (struct hh_readable){0};
    struct hh_frame frame = hh_walk_from(
        &walk, context ? hh_frame_of_context(context) : hh_frame_of_caller(caller), context);
    unsigned count = 0;
    for (union hh_shortcut shortcut;
         count < capacity && (shortcut = hh_shortcut_at(frame.address + 1)).word;) {
        if (skip)
            skip--;
        else
            pcs[count++] = frame.address + !(walk.context && is_origin(&walk, &frame));
        struct hh_cursor at = {.sp = frame.sp, .fp = frame.fp};
        const struct hh_site *site = hh_site_by_id(hh_shortcut_site(shortcut));
        if (hh_step_quickly(shortcut, hh_walk_top(&walk, at.sp), &at))
            frame = (struct hh_frame){hh_plain_address(at.pc) - 1, at.sp, at.fp};
        else if (hh_step(&walk, site, &frame, &(struct hh_slots){0}) != HH_STEP_TAKEN)
            break;
    }
    return count;
}
