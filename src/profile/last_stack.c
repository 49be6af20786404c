#include "profile/last_stack.h"

#include "base/memory.h"
#include "base/settings.h"

// No frame's pc is 0.
static const uintptr_t zero = 0;
#define DIFFERING_SLOT ((uintptr_t)&zero)

bool hh_last_stack_init(struct hh_last_stack *last) {
    size_t room = hh_settings.depth + 1;
    last->most_depth = hh_settings.depth * sizeof *last->frames;
    // The two that every walk uses are neighbours, so that a shallow thread touches few pages.
    last->fresh = hh_permanent(
        room * (2 * sizeof *last->frames + 2 * sizeof *last->others + sizeof *last->fresh_slots),
        HH_USE_PROFILER);
    if (!last->fresh)
        return false;
    last->frames = last->fresh + room;
    last->others = (struct hh_other_slot *)(last->frames + room);
    last->fresh_slots = (struct hh_slots *)(last->others + 2 * room);
    last->frames->sp = UINTPTR_MAX;
    last->frames->kind = HH_NODE_LABEL;
    hh_last_stack_forget(last);
    return true;
}

HH_INLINE void end_others(struct hh_last_stack *last, struct hh_other_slot *end) {
    // Its frame is beyond all real ones.
    *end = (struct hh_other_slot){DIFFERING_SLOT, 1, (struct hh_known_frame *)last->others};
    last->others_end = end;
}

void hh_last_stack_forget(struct hh_last_stack *last) {
    last->frames[1] =
        (struct hh_known_frame){.slot = DIFFERING_SLOT, .pc = 1, .kind = HH_NODE_LABEL};
    end_others(last, last->others);
}

static bool still_holds(struct hh_last_stack *last, uintptr_t slot, uintptr_t value) {
    uintptr_t word;
    return slot != DIFFERING_SLOT && hh_read_word(&last->walk.readable, slot, &word) &&
           word == value;
}

struct hh_known_frame *hh_last_stack_compare_checked(struct hh_last_stack *last) {
    struct hh_known_frame *frame = last->frames + 1;
    while (still_holds(last, frame->slot, frame->pc))
        frame++;
    const struct hh_other_slot *other = last->others;
    while (other->outer < frame && still_holds(last, other->slot, other->value))
        other++;
    return HH_MIN(frame, other->outer);
}

HH_INLINE struct hh_other_slot *add_other(struct hh_other_slot *other, uintptr_t slot,
                                          struct hh_known_frame *outer) {
    *other = (struct hh_other_slot){slot, hh_word_at(slot), outer};
    return other + 1;
}

// Puts the fresh frames up to `end` inside `outer`, and returns the leaf's node.
HH_INLINE uint32_t remember(struct hh_last_stack *last, struct hh_known_frame *outer,
                            const struct hh_known_frame *end, enum hh_node_kind leaf) {
    struct hh_other_slot *other = last->others_end;
    while (other != last->others && other[-1].outer >= outer)
        other--;
    struct hh_tree_place place = hh_tree_place(outer->node);
    bool needs_fp = outer->needs_fp;
    const struct hh_known_frame *frame = end, *first = last->fresh;
    do {
        frame--;
        union hh_shortcut shortcut = frame->shortcut;
        uint32_t flags = shortcut.site_and_flags;
        if (HH_UNLIKELY(!(flags & HH_SHORTCUT_FITS))) {
            const struct hh_slots *slots = &last->fresh_slots[frame - first];
            if (needs_fp && slots->fp)
                other = add_other(other, slots->fp, outer);
            if (slots->sp)
                other = add_other(other, slots->sp, outer);
            needs_fp = slots->used_fp || (needs_fp && !slots->fp);
        } else if (needs_fp && (flags & HH_SHORTCUT_SAVES_FP)) {
            other = add_other(other, outer->sp + shortcut.fp_offset, outer);
            needs_fp = flags & HH_SHORTCUT_FROM_FP;
        } else {
            needs_fp |= flags & HH_SHORTCUT_FROM_FP;
        }
        unsigned kind = frame == first ? leaf : HH_NODE_INNER;
        if (HH_UNLIKELY(
                !hh_tree_descend(&last->spare, &place, hh_shortcut_site(shortcut) + kind))) {
            hh_last_stack_forget(last);
            return HH_NO_NODE;
        }
        outer++;
        outer->slot = frame->slot, outer->pc = frame->pc;
        outer->sp = frame->sp, outer->fp = frame->fp;
        outer->node = place.id, outer->kind = (uint16_t)kind, outer->needs_fp = needs_fp;
    } while (frame != first);
    end_others(last, other);
    return place.id;
}

// Fills in the fresh frame after `from`.
static HH_NOINLINE enum hh_step step_slowly(struct hh_last_stack *last,
                                            struct hh_known_frame *from) {
    struct hh_slots *slots = &last->fresh_slots[from - last->fresh];
    struct hh_frame frame = {hh_plain_address(from->pc) - 1, from->sp, from->fp};
    from->shortcut.site_and_flags &= ~HH_SHORTCUT_FITS;
    enum hh_step step =
        hh_step(&last->walk, hh_site_by_id(hh_shortcut_site(from->shortcut)), &frame, slots);
    from[1] = (struct hh_known_frame){.slot = slots->pc ? slots->pc : DIFFERING_SLOT,
                                      .pc = slots->pc ? hh_word_at(slots->pc) : frame.address + 1,
                                      .sp = frame.sp,
                                      .fp = frame.fp};
    return step;
}

// For a walk that has met no remembered frame, and ends before `end`.
static HH_NOINLINE uint32_t remember_whole(struct hh_last_stack *last,
                                           const struct hh_known_frame *end, enum hh_step step,
                                           enum hh_node_kind leaf) {
    // A return address of 0 also marks a root.
    bool whole = step == HH_STEP_AT_ROOT || (step == HH_STEP_TAKEN && end->pc == 0);
    bool too_deep = step == HH_STEP_TAKEN && hh_shortcut_site(end->shortcut);
    last->least_depth = too_deep ? last->most_depth : 0;
    last->root.cut = !whole;
    last->frames->node = hh_tree_root(&last->spare, last->root);
    if (end != last->fresh && last->frames->node)
        return remember(last, last->frames, end, leaf);
    hh_last_stack_forget(last);
    return HH_NO_NODE;
}

uint32_t hh_last_stack_update(struct hh_last_stack *last, struct hh_known_frame *known) {
    enum hh_node_kind leaf = last->walk.context ? HH_NODE_CPU_LEAF : HH_NODE_HEAP_LEAF;
    struct hh_known_frame *fresh = last->fresh;
    const char *full = (char *)fresh + last->most_depth;
    struct hh_cursor at = {DIFFERING_SLOT, last->walk.origin.address + 1, last->walk.origin.sp,
                           last->walk.origin.fp};
    for (uintptr_t top = hh_walk_top(&last->walk, at.sp);;) {
        if (at.sp >= known->sp) {
            while (at.sp > known->sp)
                known--;
            size_t walked = (size_t)((char *)fresh - (char *)last->fresh);
            size_t depth = walked + (size_t)((char *)known - (char *)last->frames);
            if (hh_known_frame_is(known, at.pc, at.sp, at.fp, walked ? HH_NODE_INNER : leaf) &&
                HH_LIKELY(depth >= last->least_depth && depth <= last->most_depth)) {
                if (!walked)
                    return known->node;
                known->slot = at.slot;
                return remember(last, known, fresh, leaf);
            }
        }
        union hh_shortcut shortcut = hh_shortcut_at(hh_plain_address(at.pc));
        fresh->slot = at.slot, fresh->pc = at.pc, fresh->sp = at.sp, fresh->fp = at.fp;
        fresh->shortcut = shortcut;
        if (HH_UNLIKELY((char *)fresh == full))
            return remember_whole(last, fresh, HH_STEP_TAKEN, leaf);
        if (HH_LIKELY(hh_step_quickly(shortcut, top, &at))) {
            fresh++;
            continue;
        }
        if (!hh_shortcut_site(shortcut))
            return remember_whole(last, fresh, HH_STEP_TAKEN, leaf);
        enum hh_step step = step_slowly(last, fresh++);
        if (step != HH_STEP_TAKEN)
            return remember_whole(last, fresh, step, leaf);
        at = (struct hh_cursor){fresh->slot, fresh->pc, fresh->sp, fresh->fp};
        top = hh_walk_top(&last->walk, at.sp);
    }
}
