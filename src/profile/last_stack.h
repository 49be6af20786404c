// Most of a stack is what it was last time, so each thread remembers its last one.
//
// A walk is a function of the frame that it starts from and of the stack slots that it reads. So
// the slots of the last walk are compared first, from the root inwards, with loads that do not wait
// for each other. The new walk then goes only as far as the first remembered frame outside which
// nothing has changed, and takes that frame's node. Nothing on the stack is written.
#pragma once

#include "profile/stack_tree.h"
#include "unwind/walk.h"

struct hh_known_frame {
    uintptr_t slot; // where `pc` was found; if nowhere that can be checked, one that differs
    uintptr_t pc;   // as saved there; otherwise the frame's address plus 1
    uintptr_t sp, fp;
    union {
        union hh_shortcut shortcut; // until the frame has its node
        struct {
            uint32_t node;
            uint16_t kind;
            bool needs_fp; // whether the walk from here depends on `fp`
        };
    };
};

// Any other slot that the walk depended on, which is nearly always a saved frame pointer.
struct hh_other_slot {
    uintptr_t slot, value;
    struct hh_known_frame *outer; // the innermost frame that holds if this slot has changed
};

struct hh_last_stack {
    struct hh_known_frame *frames;             // root first, after one that no walk can pass
    struct hh_other_slot *others, *others_end; // root first, up to one that differs
    struct hh_known_frame *fresh;              // the walk in progress, leaf first
    struct hh_slots *fresh_slots;              // for those of its steps that had no shortcut
    // In bytes of frames. A stack that was cut for its depth serves only another that is as deep.
    size_t most_depth, least_depth;
    struct hh_stack_root root;
    struct hh_spare_nodes spare;
    struct hh_walk walk;
};

// For hh_settings.depth frames. False without memory.
bool hh_last_stack_init(struct hh_last_stack *last);
void hh_last_stack_forget(struct hh_last_stack *last);

// Whether the last walk left the thread's own stack, so that its slots may be gone by now.
HH_INLINE bool hh_last_stack_is_foreign(const struct hh_last_stack *last) {
    return last->walk.readable.probed.size != 0;
}

// The innermost frame outside which nothing has changed. Not for a foreign stack.
HH_INLINE struct hh_known_frame *hh_last_stack_compare(const struct hh_last_stack *last) {
    struct hh_known_frame *frame = last->frames + 1;
#pragma GCC unroll 4
    while (hh_word_at(frame->slot) == frame->pc)
        frame++;
    const struct hh_other_slot *other = last->others;
    while (hh_word_at(other->slot) == other->value)
        other++;
    return HH_MIN(frame, other->outer);
}

// The same for any stack, as part of the walk that hh_walk_from has begun.
struct hh_known_frame *hh_last_stack_compare_checked(struct hh_last_stack *last);

HH_INLINE bool hh_known_frame_is(const struct hh_known_frame *known, uintptr_t pc, uintptr_t sp,
                                 uintptr_t fp, enum hh_node_kind kind) {
    return known->pc == pc && known->sp == sp && known->kind == kind &&
           (!known->needs_fp || known->fp == fp);
}

// Walks from where hh_walk_from has begun, given the result of the comparison, and remembers the
// stack. Returns its leaf, or HH_NO_NODE.
uint32_t hh_last_stack_update(struct hh_last_stack *last, struct hh_known_frame *known);
