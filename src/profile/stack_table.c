#include "profile/stack_table.h"

#include "base/memory.h"
#include "base/syscall.h"
#include "profile/last_stack.h"
#include "profile/maps.h"
#include "profile/names.h"
#include "unwind/libunwind.h"

#include <sys/prctl.h>

// How often signal handlers may interrupt each other while each is taking a stack.
#define MOST_NESTING 4

enum state {
    READY,
    NEEDS_CARE, // idle, but the next stack cannot be taken the quick way
    BUSY,
};

// What a thread takes stacks with.
struct taker {
    _Atomic enum state state;
    // The last stack holds while these and its label stay the same.
    uint32_t epoch;
    pid_t tid;
    uint32_t names_epoch;
    struct hh_last_stack last;
    uintptr_t *libunwind_pcs;
    struct taker *nested; // for a handler that interrupts the use of this one
};

static _Atomic uint32_t names_epoch;

HH_INLINE void set_state(struct taker *taker, enum state state) {
    atomic_signal_fence(memory_order_seq_cst);
    HH_STORE(taker->state, state);
    atomic_signal_fence(memory_order_seq_cst);
}

// HH_NO_NODE leaves the stack to our own walker.
static uint32_t take_with_libunwind(struct taker *taker, struct hh_frame frame, bool interrupted) {
    unsigned capacity = hh_settings.depth + HH_LIBUNWIND_SLACK + 1, count, depth = 0;
    if (!taker->libunwind_pcs &&
        !(taker->libunwind_pcs = hh_permanent(capacity * sizeof(uintptr_t), HH_USE_PROFILER)))
        return HH_NO_NODE;
    // Each address is replaced by its key.
    uintptr_t *keys = hh_libunwind_backtrace(frame.address + !interrupted, taker->libunwind_pcs,
                                             capacity, &count);
    enum hh_node_kind kind = interrupted ? HH_NODE_CPU_LEAF : HH_NODE_HEAP_LEAF;
    const struct hh_site *site = NULL;
    for (; depth < HH_MIN(count, hh_settings.depth); depth++, kind = HH_NODE_INNER) {
        uint32_t id = hh_shortcut_site(hh_shortcut_at(keys[depth] + interrupted));
        if (!id)
            break;
        site = hh_site_by_id(id);
        // libunwind's cache cannot be emptied, and may describe what was here before.
        if (HH_HAS_WALKER && site->module && HH_LOAD(site->module->shares_place))
            return HH_NO_NODE;
        keys[depth] = id + kind;
        interrupted = site->rule.kind == HH_RULE_SIGNAL;
    }
    if (!site)
        return HH_NO_NODE;
    // libunwind does not say why it stopped.
    struct hh_last_stack *last = &taker->last;
    last->root.cut = depth < count || (HH_HAS_WALKER ? site->rule.kind < HH_RULE_ROOT : count == 1);
    struct hh_tree_place place = hh_tree_place(hh_tree_root(&last->spare, last->root));
    while (place.id && depth)
        if (!hh_tree_descend(&last->spare, &place, (uint32_t)keys[--depth]))
            return HH_NO_NODE;
    return place.id;
}

static bool confirm_modules(hh_stack stack) {
    const struct hh_module *last = NULL;
    for (const struct hh_node *node = hh_node(stack);
         node->parent && hh_node_kind(node) != HH_NODE_LABEL; node = hh_node(node->parent)) {
        struct hh_module *module = hh_node_site(node)->module;
        if (module && module != last && !hh_sites_confirm(module))
            return false;
        last = module;
    }
    return true;
}

static struct taker *make_taker(void) {
    struct taker *taker = hh_permanent(sizeof *taker, HH_USE_PROFILER);
    if (!taker || !hh_last_stack_init(&taker->last))
        return NULL;
    set_state(taker, NEEDS_CARE);
    return taker;
}

// If a handler makes one at the same time, one of the two is wasted, and nothing else is lost.
static struct taker *find_idle_taker(struct hh_thread *thread) {
    struct taker *taker = HH_LOAD(thread->parts[HH_PART_STACKS]);
    if (!taker)
        atomic_store(&thread->parts[HH_PART_STACKS], taker = make_taker());
    for (int level = 1; taker && HH_LOAD(taker->state) == BUSY; level++) {
        if (!taker->nested && level < MOST_NESTING)
            taker->nested = make_taker();
        taker = taker->nested;
    }
    return taker;
}

HH_INLINE bool is_current(const struct taker *taker, const struct hh_thread *thread) {
    return taker->epoch == HH_LOAD(hh_site_epoch) &&
           taker->last.root.label == HH_LOAD(thread->label) && taker->tid == HH_LOAD(thread->tid);
}

static void catch_up(struct taker *taker, const struct hh_thread *thread) {
    bool new_thread = taker->tid != HH_LOAD(thread->tid);
    taker->tid = HH_LOAD(thread->tid);
    taker->epoch = atomic_load(&hh_site_epoch);
    taker->last.root.label = HH_LOAD(thread->label);
    if (new_thread)
        hh_readable_init(&taker->last.walk.readable);
    if (new_thread || taker->names_epoch != atomic_load(&names_epoch)) {
        char name[16] = "";
        taker->names_epoch = atomic_load(&names_epoch);
        HH_SYSCALL(SYS_prctl, PR_GET_NAME, name);
        taker->last.root.thread_name = hh_name_id(HH_NAME_THREAD, name);
    }
    hh_last_stack_forget(&taker->last);
}

static uint32_t take_with_walker(struct hh_last_stack *last, struct hh_frame frame,
                                 const ucontext_t *context) {
    bool foreign = hh_last_stack_is_foreign(last);
    hh_walk_from(&last->walk, frame, context);
    return hh_last_stack_update(last, foreign ? hh_last_stack_compare_checked(last)
                                              : hh_last_stack_compare(last));
}

static HH_NOINLINE hh_stack take_with_care(struct hh_thread *thread, const struct hh_caller *caller,
                                           const ucontext_t *context) {
    hh_stack lost = HH_FIXED_NODE(context ? HH_LOST_CPU_LEAF : HH_LOST_HEAP_LEAF), stack;
    struct taker *taker = find_idle_taker(thread);
    if (!taker)
        return lost;
    set_state(taker, BUSY);
    struct hh_frame frame = context ? hh_frame_of_context(context) : hh_frame_of_caller(caller);
    // libunwind is not re-entrant.
    bool with_libunwind = hh_libunwind_loaded() && taker == HH_LOAD(thread->parts[HH_PART_STACKS]);
    bool in_doubt;
    do {
        if (!is_current(taker, thread))
            catch_up(taker, thread);
        in_doubt = hh_sites_in_doubt();
        stack = with_libunwind ? take_with_libunwind(taker, frame, context) : HH_NO_NODE;
        if (!stack)
            stack = take_with_walker(&taker->last, frame, context);
    } while (in_doubt && !confirm_modules(stack));
    set_state(taker, in_doubt || with_libunwind ? NEEDS_CARE : READY);
    return stack ? stack : lost;
}

static HH_NOINLINE hh_stack take_changed(struct taker *taker, const struct hh_caller *caller,
                                         struct hh_known_frame *known) {
    hh_walk_from(&taker->last.walk, hh_frame_of_caller(caller), NULL);
    hh_stack stack = hh_last_stack_update(&taker->last, known);
    set_state(taker, READY);
    return stack ? stack : HH_FIXED_NODE(HH_LOST_HEAP_LEAF);
}

hh_stack hh_stack_of_caller(struct hh_thread *thread, const struct hh_caller *caller) {
    struct taker *taker = HH_LOAD(thread->parts[HH_PART_STACKS]);
    if (HH_UNLIKELY(!taker || HH_LOAD(taker->state) != READY))
        return take_with_care(thread, caller, NULL);
    set_state(taker, BUSY);
    if (HH_UNLIKELY(!is_current(taker, thread) || hh_last_stack_is_foreign(&taker->last))) {
        set_state(taker, NEEDS_CARE);
        return take_with_care(thread, caller, NULL);
    }
    struct hh_known_frame *known = hh_last_stack_compare(&taker->last);
    if (!hh_known_frame_is(known, caller->pc, caller->sp, caller->fp, HH_NODE_HEAP_LEAF))
        return take_changed(taker, caller, known);
    hh_stack stack = known->node;
    set_state(taker, READY);
    return stack;
}

hh_stack hh_stack_of_context(struct hh_thread *thread, const ucontext_t *context) {
    return take_with_care(thread, NULL, context);
}

static void end_thread(struct hh_thread *thread, bool vanished) {
    for (struct taker *taker = HH_LOAD(thread->parts[HH_PART_STACKS]); taker;
         taker = taker->nested) {
        taker->tid = 0;
        if (vanished)
            taker->last.spare = (struct hh_spare_nodes){0};
        set_state(taker, NEEDS_CARE);
    }
}

void hh_stacks_start(void) {
    hh_readable_start();
    hh_rules_start();
    hh_tree_start();
    hh_thread_on_end(HH_PART_STACKS, end_thread);
    if (hh_settings.use_libunwind || !HH_HAS_WALKER)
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
