// Steps from a frame to its caller. Signal-safe and re-entrant; takes no lock and never faults.
#pragma once

#include "unwind/expression.h"
#include "unwind/shortcut.h"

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

// A frame on the usual path, with its return address as it was saved, and where.
struct hh_cursor {
    uintptr_t slot, pc, sp, fp;
};

HH_INLINE bool hh_walk_is_interrupted(const struct hh_walk *walk, uintptr_t sp) {
    return walk->context && walk->origin.sp == sp;
}

// How far up from `sp` steps may be quick: to the end of what is known to be readable. 0 for a
// frame that was interrupted, which may be in mid-change.
HH_INLINE uintptr_t hh_walk_top(const struct hh_walk *walk, uintptr_t sp) {
    const struct hh_readable *readable = &walk->readable;
    struct hh_range range =
        HH_LIKELY(hh_range_has(readable->stack, sp)) ? readable->stack : readable->probed;
    return hh_range_has(range, sp) && !hh_walk_is_interrupted(walk, sp) ? range.start + range.size
                                                                        : 0;
}

// The usual step. If false, nothing has changed.
HH_INLINE bool hh_step_quickly(union hh_shortcut shortcut, uintptr_t top, struct hh_cursor *at) {
    uint32_t flags = shortcut.site_and_flags;
    uintptr_t base = at->sp;
    if ((flags & (HH_SHORTCUT_FITS | HH_SHORTCUT_FROM_FP)) != HH_SHORTCUT_FITS) {
        base = at->fp;
        if (HH_UNLIKELY(!(flags & HH_SHORTCUT_FITS) || base < at->sp || base >= top))
            return false;
    }
    uintptr_t cfa = base + shortcut.cfa_offset;
    if (HH_UNLIKELY(cfa - 1 >= top))
        return false;
    uintptr_t slot = cfa + hh_shortcut_pc_offset(shortcut);
    // Loaded either way, because a branch here would be taken at random.
    uintptr_t saved_fp = hh_word_at(cfa + shortcut.fp_offset);
    __asm__("" : "+r"(saved_fp));
    *at = (struct hh_cursor){slot, hh_word_at(slot), cfa,
                             flags & HH_SHORTCUT_SAVES_FP ? saved_fp : at->fp};
    return true;
}

// Any step.
enum hh_step hh_step(struct hh_walk *walk, const struct hh_site *site, struct hh_frame *frame,
                     struct hh_slots *slots);

// Return addresses from the innermost frame outwards; from `context`, the first is the interrupted
// instruction. One of `caller` and `context` is NULL. Returns how many were stored, after skipping.
unsigned hh_backtrace(const struct hh_caller *caller, const ucontext_t *context, unsigned skip,
                      uintptr_t *pcs, unsigned capacity);
