#include "control/threads.h"

#include "base/memory.h"
#include "base/thread.h"
#include "control/helper.h"
#include "control/signals.h"
#include "cpu/cpu.h"

// Ours need a few pages. The rest is for the program's handlers that ask for an alternate stack
// without having one.
#define SIGNAL_STACK_SIZE (128 * HH_KIB)
// A stack of the program's that is smaller may not hold a sample's frame on top of its handler's,
// and the kernel kills for that. Larger ones stay, since some programs count on their address.
#define LEAST_SIGNAL_STACK (16 * HH_KIB)
// Linux 6.13: a guard page that does not split the mapping.
#define ADVICE_GUARD 102

// Stays with a record of the registry from one thread to the next.
struct part {
    void *signal_stack;
    stack_t replaced; // what the program believes it has while ours is in use
};

static _Atomic unsigned program_threads = 1;
static _Atomic bool giving_stacks;
static HH_THREAD_LOCAL void *signal_stack;
static HH_THREAD_LOCAL bool counted;

static int set_signal_stack(const stack_t *stack, stack_t *old) {
    return (int)HH_SYSCALL(SYS_sigaltstack, stack, old);
}

static void replace_if_unfit(struct part *part, stack_t stack) {
    if (stack.ss_flags & SS_DISABLE)
        stack = (stack_t){.ss_flags = SS_DISABLE};
    if (stack.ss_size < LEAST_SIGNAL_STACK) {
        part->replaced = stack;
        set_signal_stack(&(stack_t){.ss_sp = signal_stack, .ss_size = SIGNAL_STACK_SIZE}, NULL);
    }
}

int hh_program_sigaltstack(const stack_t *stack, stack_t *old) {
    if (!signal_stack)
        return set_signal_stack(stack, old);
    struct part *part = HH_LOAD(hh_this_thread->parts[HH_PART_SIGNALS]);
    hh_signals mask = hh_block_signals();
    stack_t before = {0};
    int error = set_signal_stack(stack, &before);
    if (before.ss_sp == signal_stack) {
        int in_use = part->replaced.ss_size ? before.ss_flags & SS_ONSTACK : 0;
        before = part->replaced;
        before.ss_flags |= in_use;
    }
    if (!error && stack)
        replace_if_unfit(part, *stack);
    if (!error && old)
        *old = before;
    hh_restore_signals(mask);
    return error;
}

static void end_thread(struct hh_thread *thread, bool vanished) {
    (void)thread;
    if (vanished)
        return;
    // The stack is about to be another thread's, and the program's own may have been freed.
    if (signal_stack)
        set_signal_stack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    signal_stack = NULL;
    if (counted)
        hh_threads_expect_one_less();
}

static struct part *own_part(void) {
    struct hh_thread *thread = hh_thread_attach();
    if (thread && !HH_LOAD(thread->parts[HH_PART_SIGNALS])) {
        hh_thread_on_end(HH_PART_SIGNALS, end_thread);
        HH_STORE(thread->parts[HH_PART_SIGNALS],
                 hh_permanent(sizeof(struct part), HH_USE_METADATA));
    }
    return thread ? HH_LOAD(thread->parts[HH_PART_SIGNALS]) : NULL;
}

static void *make_signal_stack(void) {
    size_t page = hh_os_page_size();
    char *guard = hh_permanent_aligned(page + SIGNAL_STACK_SIZE, page, HH_USE_PROFILER);
    if (!guard)
        return NULL;
    hh_advise(guard, page, ADVICE_GUARD);
    return guard + page;
}

// A thread that has just begun has no stack of the program's.
static void give_signal_stack(struct part *part, bool just_begun) {
    if (!part || signal_stack)
        return;
    if (!part->signal_stack)
        part->signal_stack = make_signal_stack();
    signal_stack = part->signal_stack;
    stack_t programs = {.ss_flags = SS_DISABLE};
    if (!just_begun)
        set_signal_stack(NULL, &programs);
    if (signal_stack)
        replace_if_unfit(part, programs);
}

void hh_threads_give_signal_stacks(void) {
    giving_stacks = true;
    give_signal_stack(own_part(), false);
}

void hh_threads_expect_one(void) {
    program_threads++;
}

void hh_threads_expect_one_less(void) {
    // After pthread_exit in main the process ends with its last thread, which must not be ours.
    if (--program_threads == 0)
        hh_helper_stop();
}

void hh_threads_begin(hh_signals hidden) {
    hh_cpu_thread_start();
    struct part *part = own_part();
    counted = true;
    if (HH_LOAD(giving_stacks))
        give_signal_stack(part, true);
    hh_signals_thread_start(hidden);
}

void hh_threads_count_again(void) {
    program_threads = 1;
    counted = own_part();
}
