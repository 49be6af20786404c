// Stops a program at every instruction, with x86's trap flag, and compares the stack there with the
// truth, which it learns by watching calls and returns, and with what libunwind says.
#include "stacks/truth.h"

#include "unwind/arch.h"

#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <time.h>

#define TRAP_FLAG 0x100
#define LONGEST_INSTRUCTION 15

static struct { uintptr_t slot, return_address; } calls[256];
static unsigned call_count, outer_depth, steps, compared, jumping;
static uintptr_t last_pc, last_sp;
static volatile bool stepping;
static generated_caller *generated;

static void follow_calls(uintptr_t pc, uintptr_t sp) {
    while (call_count && calls[call_count - 1].slot < sp)
        call_count--;
    uintptr_t top = *(uintptr_t *)sp;
    if (sp == last_sp - sizeof top && top - last_pc - 1 < LONGEST_INSTRUCTION && top != pc) {
        calls[call_count].slot = sp;
        calls[call_count++].return_address = top;
    }
    last_pc = pc, last_sp = sp;
}

static void compare_with_libunwind(const struct hh_stack_frames *frames, ucontext_t *context) {
    unw_cursor_t cursor;
    unw_init_local2(&cursor, context, UNW_INIT_SIGNAL_FRAME);
    for (unsigned i = 0; i < frames->depth; i++) {
        unw_word_t pc;
        unw_get_reg(&cursor, UNW_REG_IP, &pc);
        CHECK(pc == frames->pcs[i]);
        CHECK((unw_step(&cursor) > 0) == (i + 1 < frames->depth));
    }
    compared++;
}

static void on_step(int number, siginfo_t *info, void *argument) {
    (void)number, (void)info;
    ucontext_t *context = argument;
    greg_t *registers = context->uc_mcontext.gregs;
    registers[REG_EFL] =
        stepping ? registers[REG_EFL] | TRAP_FLAG : registers[REG_EFL] & ~TRAP_FLAG;
    if (number != SIGTRAP)
        return;
    uintptr_t pc = hh_context_pc(context);
    follow_calls(pc, (uintptr_t)registers[REG_RSP]);
    const struct hh_stack_frames *frames = frames_of(hh_stack_of_context(hh_this_thread, context));
    if (!call_count)
        return;
    steps++;
    CHECK(frames->pcs[0] == pc && !frames->cut);
    CHECK(frames->pcs[frames->depth - outer_depth] == calls[0].return_address);
    // Towards its end, longjmp describes its target as its caller.
    if (jumping)
        return;
    CHECK(frames->depth == call_count + outer_depth);
    for (unsigned i = 1; i <= call_count; i++)
        CHECK(frames->pcs[i] == calls[call_count - i].return_address);
    // libunwind is not exact where there is no unwind data.
    if (!generated)
        compare_with_libunwind(frames, context);
}

static int compare_words(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static OPAQUE void nothing(void) {}

// Lazily bound calls, ifunc resolvers, the vDSO, assembler routines and a callback from libc.
static OPAQUE void use_libc(void) {
    char text[64];
    const char *words[] = {"pear", "apple", "fig"};
    struct timespec now;
    static jmp_buf target;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    snprintf(text, sizeof text, "%s %g", words[0], sin((double)now.tv_sec));
    qsort(words, HH_COUNT(words), sizeof *words, compare_words);
    free(strdup(text));
    wander(10, 6, 12, nothing);
    if (!setjmp(target)) {
        jumping = true;
        longjmp(target, 1);
    }
    jumping = false;
}

static OPAQUE void use_generated(void) {
    generated(nothing);
}

static OPAQUE void step_through(void (*body)(void)) {
    outer_depth = frames_of(take())->depth;
    stepping = true;
    raise(SIGUSR1);
    call_count = 0;
    body();
    stepping = false;
}

int main(void) {
    static struct truth main_truth;
    truth = &main_truth;
    hh_stacks_start();
    struct sigaction action = {.sa_sigaction = on_step, .sa_flags = SA_SIGINFO};
    sigaction(SIGTRAP, &action, NULL);
    sigaction(SIGUSR1, &action, NULL);
    step_through(use_libc);

    generated = generate_caller();
    step_through(use_generated);
    printf("%u instructions, %u of them compared with libunwind\n", steps, compared);
    CHECK(compared > 5000 && steps > compared);
}
