// Steps from a frame to its caller. Signal-safe and re-entrant; takes no lock and never faults.
#pragma once

#include "unwind/expression.h"
#include "unwind/site.h"

struct hh_frame {
    uintptr_t address; // as site.h defines it
    uintptr_t sp, fp;
};

// The stack slots that a step has read: while they and the frame stay the same, so does the caller.
struct hh_slots {
    uintptr_t pc;     // 0 when the step depended on more than can be said here
    uintptr_t fp, sp; // 0 when not read
    bool used_fp;     // the step depended on the frame pointer
};

enum hh_step { HH_STEP_TAKEN, HH_STEP_AT_ROOT, HH_STEP_FAILED };

// What a walk needs only for unusual frames.
struct hh_walk {
    struct hh_readable readable;
    // Where the walk began or last crossed a signal frame. `context` is NULL at a call.
    struct hh_frame origin;
    const ucontext_t *context;
    // All registers at a frame that trails the walk, and catches up when a rule needs them.
    struct hh_registers registers; // none are known until then
    uintptr_t registers_address;
};

// A slot whose content never changes, for steps that read none.
extern HH_HIDDEN const uintptr_t hh_constant_slot;

// `walk->readable` is initialised once for each thread; the rest needs nothing.
HH_INLINE struct hh_frame hh_walk_from(struct hh_walk *walk, struct hh_frame frame,
                                       const ucontext_t *context) {
    walk->readable.probed.size = 0;
    walk->registers.known = 0;
    walk->context = context;
    return walk->origin = frame;
}

HH_INLINE struct hh_frame hh_frame_of_caller(const struct hh_caller *caller) {
    return (struct hh_frame){hh_plain_address(caller->pc) - 1, caller->sp, caller->fp};
}

HH_INLINE struct hh_frame hh_frame_of_context(const ucontext_t *context) {
    return (struct hh_frame){hh_context_pc(context), hh_context_register(context, HH_REGISTER_SP),
                             hh_context_register(context, HH_REGISTER_FP)};
}

// The usual step: a plain rule on the thread's own stack. If false, nothing has changed.
HH_INLINE bool hh_step_quickly(struct hh_range stack, const struct hh_rule *rule,
                               struct hh_frame *frame, struct hh_slots *slots) {
    uintptr_t cfa = (rule->from_fp ? frame->fp : frame->sp) + rule->cfa_offset;
    uintptr_t pc_slot = cfa + rule->pc_offset, fp_slot = cfa + rule->fp_offset;
    if (HH_UNLIKELY(rule->kind != HH_RULE_PLAIN || cfa <= frame->sp ||
                    !hh_range_has(stack, fp_slot) || !hh_range_has(stack, cfa)))
        return false;
    // Without a branch, which would be taken at random.
    uintptr_t saved = -(uintptr_t)rule->saves_fp;
    *slots = (struct hh_slots){.pc = pc_slot, .fp = fp_slot & saved, .used_fp = rule->from_fp};
    *frame = (struct hh_frame){hh_plain_address(hh_word_at(pc_slot)) - 1, cfa,
                               (hh_word_at(fp_slot) & saved) | (frame->fp & ~saved)};
    return true;
}

// Any step.
enum hh_step hh_step(struct hh_walk *walk, const struct hh_site *site, struct hh_frame *frame,
                     struct hh_slots *slots);

// Return addresses from the innermost frame outwards; from `context`, the first is the interrupted
// instruction. One of `caller` and `context` is NULL. Returns how many were stored, after skipping.
unsigned hh_backtrace(const struct hh_caller *caller, const ucontext_t *context, unsigned skip,
                      uintptr_t *pcs, unsigned capacity);
