#include "control/threads.h"

#include "base/memory.h"
#include "base/thread.h"
#include "control/helper.h"
#include "control/signals.h"
#include "cpu/cpu.h"

// Ours need a few pages. The rest is for the program's handlers that ask for an alternate stack
// without having one.
#define SIGNAL_STACK_SIZE (128 * HH_KIB)
// Linux 6.13: a guard page that does not split the mapping.
#define ADVICE_GUARD 102

// Stays with a record of the registry from one thread to the next.
struct part {
    void *signal_stack;
};

static _Atomic unsigned program_threads = 1;
static _Atomic bool giving_stacks;
static HH_THREAD_LOCAL void *signal_stack;
static HH_THREAD_LOCAL bool counted;

static int set_signal_stack(const stack_t *stack, stack_t *old) {
    return (int)HH_SYSCALL(SYS_sigaltstack, stack, old);
}

static int use_own_stack(stack_t *old) {
    return set_signal_stack(&(stack_t){.ss_sp = signal_stack, .ss_size = SIGNAL_STACK_SIZE}, old);
}

int hh_program_sigaltstack(const stack_t *stack, stack_t *old) {
    int error = set_signal_stack(stack, old);
    if (error || !signal_stack)
        return error;
    if (stack && (stack->ss_flags & SS_DISABLE))
        use_own_stack(NULL);
    if (old && old->ss_sp == signal_stack)
        *old = (stack_t){.ss_flags = SS_DISABLE};
    return 0;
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

static void give_signal_stack(struct part *part) {
    if (!part || signal_stack)
        return;
    if (!part->signal_stack)
        part->signal_stack = make_signal_stack();
    signal_stack = part->signal_stack;
    stack_t old;
    if (signal_stack && use_own_stack(&old) == 0 && !(old.ss_flags & SS_DISABLE))
        set_signal_stack(&old, NULL);
}

void hh_threads_give_signal_stacks(void) {
    giving_stacks = true;
    give_signal_stack(own_part());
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
        give_signal_stack(part);
    hh_signals_thread_start(hidden);
}

void hh_threads_count_again(void) {
    program_threads = 1;
    counted = own_part();
}
