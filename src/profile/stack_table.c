// Takes stacks. Most of a stack is what it was last time, so each thread remembers its last one.
//
// A walk is a function of the frame that it starts from and of the stack slots that it reads. So
// with each remembered frame go the slots that were read from there to the root, and their values.
// Those are compared first, with loads that do not wait for each other. The walk then goes only as
// far as the first remembered frame whose slots are unchanged, and takes that frame's node.
#include "profile/stack_table.h"

#include "base/memory.h"
#include "base/syscall.h"
#include "profile/maps.h"
#include "profile/names.h"
#include "profile/stack_tree.h"
#include "unwind/libunwind.h"
#include "unwind/walk.h"

#include <sys/auxv.h>
#include <sys/prctl.h>

// How often signal handlers may interrupt each other while each is taking a stack.
#define MOST_NESTING 4
#define MOST_CHECKS_PER_FRAME 3
// A tag is a frame's address with its kind of node in bits that addresses leave free.
#define TAG_KIND_SHIFT 60

struct check {
    uintptr_t slot, value;
    struct known_frame *outer; // the innermost frame that is valid without this check
};

struct known_frame {
    uintptr_t tag, sp, fp;
    struct check *checks_end; // of those for this frame and its callers
    uint32_t node;
    bool needs_fp; // whether the walk from here depends on `fp`
};

struct new_frame {
    uintptr_t address, sp, fp;
    struct hh_slots slots;
    uint32_t site;
};

struct memory {
    _Atomic bool busy;
    bool off_stack; // some slots are outside the thread's own stack
    // What is remembered holds while these three stay the same.
    uint32_t epoch, label;
    pid_t tid;

    unsigned depth; // the most frames that a stack may have
    // A stack that was cut for its depth is right only for another that would be cut at that frame.
    unsigned least_depth;
    struct known_frame *frames; // root first, after one that no walk can reach or pass
    struct check *checks;       // root first, and then one that fails
    struct new_frame *fresh;    // leaf first
    struct hh_spare_nodes spare;
    struct hh_walk walk;

    uint32_t thread_name, names_epoch;
    struct memory *nested; // for a handler that interrupts the use of this one
};

static _Atomic uint32_t names_epoch;

HH_INLINE hh_stack or_lost(uint32_t node, enum hh_node_kind leaf) {
    return node ? node
                : HH_FIXED_NODE(leaf == HH_NODE_CPU_LEAF ? HH_LOST_CPU_LEAF : HH_LOST_HEAP_LEAF);
}

HH_INLINE void end_checks(struct check *end, struct known_frame *innermost) {
    *end = (struct check){(uintptr_t)&hh_constant_slot, 1, innermost};
}

HH_INLINE struct check *add_check(struct check *check, uintptr_t slot, struct known_frame *outer) {
    *check = (struct check){slot, hh_word_at(slot), outer};
    return check + 1;
}

static HH_NOINLINE struct known_frame *innermost_valid_off_stack(struct memory *memory) {
    const struct check *check = memory->checks;
    uintptr_t value;
    while (check->slot == (uintptr_t)&hh_constant_slot
               ? check->value == hh_constant_slot
               : hh_read_word(&memory->walk.readable, check->slot, &value) && value == check->value)
        check++;
    return check->outer;
}

HH_INLINE struct known_frame *innermost_valid(struct memory *memory) {
    if (HH_UNLIKELY(memory->off_stack))
        return innermost_valid_off_stack(memory);
    const struct check *check = memory->checks;
#pragma GCC unroll 4
    while (hh_word_at(check->slot) == check->value)
        check++;
    return check->outer;
}

// Puts the new frames up to `end` on top of `outer`, and returns the leaf's node.
HH_INLINE uint32_t remember(struct memory *memory, struct known_frame *outer,
                            const struct new_frame *end, enum hh_node_kind leaf) {
    struct check *check = outer->checks_end;
    uint32_t node = outer->node;
    bool needs_fp = outer->needs_fp;
    for (const struct new_frame *frame = end; frame-- != memory->fresh; outer++) {
        const struct hh_slots *slots = &frame->slots;
        enum hh_node_kind kind = frame == memory->fresh ? leaf : HH_NODE_INNER;
        node = hh_tree_child(&memory->spare, node, frame->site + kind);
        if (HH_LIKELY(slots->pc))
            check = add_check(check, slots->pc, outer);
        else
            end_checks(check++, outer);
        if (needs_fp && slots->fp)
            check = add_check(check, slots->fp, outer);
        if (HH_UNLIKELY(slots->sp))
            check = add_check(check, slots->sp, outer);
        needs_fp = slots->used_fp | (needs_fp & !slots->fp);
        outer[1] = (struct known_frame){frame->address | (uintptr_t)kind << TAG_KIND_SHIFT,
                                        frame->sp,
                                        frame->fp,
                                        check,
                                        node,
                                        needs_fp};
    }
    end_checks(check, outer);
    memory->off_stack = memory->walk.readable.probed.size != 0;
    return node;
}

static HH_NOINLINE void start_from_root(struct memory *memory, bool cut, bool too_deep) {
    memory->frames->node = hh_tree_root(&memory->spare, memory->thread_name, memory->label, cut);
    memory->least_depth = too_deep ? memory->depth : 0;
}

// Keeps the frame's registers out of memory on the usual path.
static HH_NOINLINE enum hh_step step_slowly(struct memory *memory, const struct hh_site *site,
                                            struct new_frame *from) {
    struct hh_frame frame = {from->address, from->sp, from->fp};
    enum hh_step step = hh_step(&memory->walk, site, &frame, &from->slots);
    from[1] = (struct new_frame){.address = frame.address, .sp = frame.sp, .fp = frame.fp};
    return step;
}

HH_INLINE hh_stack walk(struct memory *memory, struct hh_frame frame, const ucontext_t *context) {
    enum hh_node_kind leaf = context ? HH_NODE_CPU_LEAF : HH_NODE_HEAP_LEAF;
    hh_walk_from(&memory->walk, frame, context);
    struct known_frame *known = innermost_valid(memory);
    struct new_frame *fresh = memory->fresh;
    for (uintptr_t tag = frame.address | (uintptr_t)leaf << TAG_KIND_SHIFT;; tag = frame.address) {
        while (known->sp < frame.sp)
            known--;
        size_t count = (size_t)(fresh - memory->fresh);
        if (known->tag == tag && known->sp == frame.sp &&
            ((known->fp == frame.fp) | !known->needs_fp)) {
            size_t depth = count + (size_t)(known - memory->frames);
            if (HH_LIKELY(depth >= memory->least_depth && depth <= memory->depth)) {
                if (count == 0)
                    return or_lost(known->node, leaf);
                break;
            }
        }
        const struct hh_site *site = hh_site_at(frame.address);
        enum hh_step step = HH_STEP_TAKEN;
        if (HH_LIKELY(site && count < memory->depth)) {
            fresh->address = frame.address, fresh->sp = frame.sp, fresh->fp = frame.fp;
            fresh->site = site->id;
            if (HH_LIKELY(hh_step_quickly(memory->walk.readable.stack, &site->rule, &frame,
                                          &fresh++->slots)))
                continue;
            step = step_slowly(memory, site, fresh - 1);
            frame = (struct hh_frame){fresh->address, fresh->sp, fresh->fp};
            if (step == HH_STEP_TAKEN)
                continue;
        } else if (count == 0) {
            return or_lost(HH_NO_NODE, leaf);
        }
        // A return address of 0 also marks a root.
        bool whole = step == HH_STEP_AT_ROOT || frame.address == UINTPTR_MAX;
        start_from_root(memory, !whole, site && step == HH_STEP_TAKEN);
        known = memory->frames;
        break;
    }
    return or_lost(remember(memory, known, fresh, leaf), leaf);
}

static hh_stack walk_with_libunwind(struct memory *memory, struct hh_frame frame,
                                    const ucontext_t *context) {
    unsigned count;
    const uintptr_t *pcs =
        hh_libunwind_backtrace(frame.address + !context, (uintptr_t *)memory->checks,
                               memory->depth + HH_LIBUNWIND_SLACK + 1, &count);
    struct new_frame *fresh = memory->fresh;
    bool cut = count > memory->depth, interrupted = context;
    const struct hh_site *site = NULL;
    for (unsigned i = 0; i < HH_MIN(count, memory->depth); i++) {
        if (!(site = hh_site_at(pcs[i] - !interrupted)))
            break;
        // libunwind's cache cannot be emptied, and may describe what was here before.
        if (HH_HAS_WALKER && site->module && HH_LOAD(site->module->shares_place))
            return HH_NO_NODE;
        *fresh++ = (struct new_frame){.site = site->id};
        interrupted = site->rule.kind == HH_RULE_SIGNAL;
    }
    // libunwind does not say why it stopped.
    cut |= !site || (HH_HAS_WALKER && site->rule.kind < HH_RULE_ROOT);
    start_from_root(memory, cut, false);
    enum hh_node_kind leaf = context ? HH_NODE_CPU_LEAF : HH_NODE_HEAP_LEAF;
    return or_lost(
        fresh == memory->fresh ? HH_NO_NODE : remember(memory, memory->frames, fresh, leaf), leaf);
}

static bool confirm_modules(hh_stack stack) {
    const struct hh_module *last = NULL;
    for (const struct hh_node *node = hh_node(stack);
         node->parent && node->key % HH_NODE_KIND_COUNT != HH_NODE_LABEL;
         node = hh_node(node->parent)) {
        struct hh_module *module = hh_site_by_id(node->key & -HH_NODE_KIND_COUNT)->module;
        if (module && module != last && !hh_sites_confirm(module))
            return false;
        last = module;
    }
    return true;
}

static struct memory *make_memory(void) {
    unsigned depth = hh_settings.depth;
    size_t frames = (depth + 1) * sizeof(struct known_frame);
    size_t fresh = (depth + 1) * sizeof(struct new_frame);
    // libunwind's result goes here too.
    size_t checks = (depth * MOST_CHECKS_PER_FRAME + HH_LIBUNWIND_SLACK) * sizeof(struct check);
    struct memory *memory = hh_permanent(sizeof *memory + frames + fresh + checks, HH_USE_PROFILER);
    if (!memory)
        return NULL;
    memory->depth = depth;
    memory->fresh = (struct new_frame *)(memory + 1);
    memory->frames = (struct known_frame *)((char *)memory->fresh + fresh);
    memory->checks = (struct check *)((char *)memory->frames + frames);
    *memory->frames = (struct known_frame){.sp = UINTPTR_MAX, .checks_end = memory->checks};
    memory->frames->tag = UINTPTR_MAX - 1;
    return memory;
}

HH_INLINE void set_busy(struct memory *memory, bool busy) {
    atomic_signal_fence(memory_order_seq_cst);
    HH_STORE(memory->busy, busy);
    atomic_signal_fence(memory_order_seq_cst);
}

// If a handler makes one at the same time, one of the two is wasted, and nothing else is lost.
static struct memory *find_idle_memory(struct hh_thread *thread) {
    struct memory *memory = HH_LOAD(thread->parts[HH_PART_STACKS]);
    if (!memory)
        atomic_store(&thread->parts[HH_PART_STACKS], memory = make_memory());
    for (int level = 1; memory && HH_LOAD(memory->busy); level++) {
        if (!memory->nested && level < MOST_NESTING) {
            struct memory *nested = make_memory();
            atomic_signal_fence(memory_order_release);
            memory->nested = nested;
        }
        memory = memory->nested;
    }
    return memory;
}

static void catch_up(struct memory *memory, const struct hh_thread *thread) {
    bool new_thread = memory->tid != HH_LOAD(thread->tid);
    memory->tid = HH_LOAD(thread->tid);
    memory->epoch = atomic_load(&hh_site_epoch);
    memory->label = HH_LOAD(thread->label);
    if (new_thread)
        hh_readable_init(&memory->walk.readable);
    if (new_thread || memory->names_epoch != atomic_load(&names_epoch)) {
        char name[16] = "";
        memory->names_epoch = atomic_load(&names_epoch);
        HH_SYSCALL(SYS_prctl, PR_GET_NAME, name);
        memory->thread_name = hh_name_id(HH_NAME_THREAD, name);
    }
}

HH_INLINE bool is_current(const struct memory *memory, const struct hh_thread *thread) {
    return !((memory->epoch ^ HH_LOAD(hh_site_epoch)) | (memory->label ^ HH_LOAD(thread->label)) |
             (uint32_t)(memory->tid ^ HH_LOAD(thread->tid)));
}

static HH_NOINLINE hh_stack take_with_care(struct hh_thread *thread, const struct hh_caller *caller,
                                           const ucontext_t *context) {
    struct memory *memory = find_idle_memory(thread);
    if (!memory)
        return or_lost(HH_NO_NODE, context ? HH_NODE_CPU_LEAF : HH_NODE_HEAP_LEAF);
    set_busy(memory, true);
    struct hh_frame frame = context ? hh_frame_of_context(context) : hh_frame_of_caller(caller);
    // libunwind is not re-entrant.
    bool with_libunwind = hh_libunwind_loaded() && memory == HH_LOAD(thread->parts[HH_PART_STACKS]);
    hh_stack stack;
    bool in_doubt;
    do {
        if (!is_current(memory, thread)) {
            catch_up(memory, thread);
            end_checks(memory->checks, memory->frames);
        }
        in_doubt = hh_sites_in_doubt();
        stack = with_libunwind ? walk_with_libunwind(memory, frame, context) : HH_NO_NODE;
        if (!stack) {
            if (with_libunwind)
                end_checks(memory->checks, memory->frames);
            stack = walk(memory, frame, context);
        }
        // The next call must come this way too.
        if (in_doubt || with_libunwind)
            memory->epoch--;
    } while (in_doubt && !confirm_modules(stack));
    set_busy(memory, false);
    return stack;
}

hh_stack hh_stack_of_caller(struct hh_thread *thread, const struct hh_caller *caller) {
    struct memory *memory = HH_LOAD(thread->parts[HH_PART_STACKS]);
    if (HH_UNLIKELY(!memory || HH_LOAD(memory->busy)))
        return take_with_care(thread, caller, NULL);
    set_busy(memory, true);
    if (HH_UNLIKELY(!is_current(memory, thread))) {
        set_busy(memory, false);
        return take_with_care(thread, caller, NULL);
    }
    hh_stack stack = walk(memory, hh_frame_of_caller(caller), NULL);
    set_busy(memory, false);
    return stack;
}

hh_stack hh_stack_of_context(struct hh_thread *thread, const ucontext_t *context) {
    return take_with_care(thread, NULL, context);
}

static void end_thread(struct hh_thread *thread, bool vanished) {
    for (struct memory *memory = HH_LOAD(thread->parts[HH_PART_STACKS]); memory;
         memory = memory->nested) {
        memory->tid = 0;
        HH_STORE(memory->busy, false);
        if (vanished)
            memory->spare = (struct hh_spare_nodes){0};
    }
}

void hh_stacks_start(void) {
    hh_rules_start();
    hh_site_at(getauxval(AT_ENTRY)); // every file names the program
    hh_tree_start();
    hh_thread_on_end(HH_PART_STACKS, end_thread);
    if ((hh_settings.use_libunwind || !HH_HAS_WALKER) && !hh_libunwind_loaded())
        hh_libunwind_load();
}

void hh_stacks_before_dlclose(void) {
    hh_sites_before_unload();
}

void hh_stacks_after_dlclose(void) {
    hh_sites_after_unload();
}

void hh_stacks_thread_renamed(void) {
    atomic_fetch_add(&names_epoch, 1);
    atomic_fetch_add(&hh_site_epoch, 1);
}

void hh_stacks_after_fork(void) {
    hh_sites_after_fork();
    hh_maps_forget_places();
}
