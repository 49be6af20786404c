// Frames that are not ordinary, and input that is plainly wrong.
#include "stacks/cases.h"

#include "base/clock.h"
#include "base/random.h"
#include "unwind/cfi.h"
#include "unwind/walk.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>

#define FIBER_STACK (256 * HH_KIB)

static char *map(size_t size, int protection) {
    char *memory = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    return memory;
}

static void handle(int number, void (*handler)(int, siginfo_t *, void *), int flags) {
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
    CHECK(sigaction(number, &action, NULL) == 0);
}

// Whether the noted return addresses from the outermost up to `depth` are in the stack, in a row.
static bool has_true_frames(const struct hh_stack_frames *frames, unsigned depth) {
    for (unsigned start = 0; start + depth <= frames->depth; start++) {
        unsigned same = 0;
        while (same < depth && frames->pcs[start + same] == truth->returns[depth - 1 - same])
            same++;
        if (same == depth)
            return true;
    }
    return false;
}

static void check_in_handler(int number, siginfo_t *info, void *context) {
    (void)info;
    const struct hh_stack_frames *frames = frames_of(take());
    CHECK(!frames->cut && has_true_frames(frames, truth->depth));
    frames = frames_of(hh_stack_of_context(hh_this_thread, context));
    CHECK(!frames->cut && has_true_frames(frames, truth->depth));
    CHECK(frames->pcs[0] == hh_context_pc(context));
    if (number == SIGUSR1)
        raise(SIGUSR2);
}

static void raise_first(void) {
    ENTER();
    check_here();
    raise(SIGUSR1);
    LEAVE();
}

void signal_frames(void) {
    stack_t alternate = {map(FIBER_STACK, PROT_READ | PROT_WRITE), 0, FIBER_STACK};
    CHECK(sigaltstack(&alternate, NULL) == 0);
    for (int choice = 0; choice < 4; choice++) {
        handle(SIGUSR1, check_in_handler, choice & 1 ? SA_ONSTACK : 0);
        handle(SIGUSR2, check_in_handler, choice & 2 ? SA_ONSTACK : 0);
        wander(5, 10, 100, raise_first);
    }
}

static volatile unsigned interruptions;

static void check_interrupted(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    static struct hh_stack_frames frames;
    hh_stack_read(hh_stack_of_context(hh_this_thread, context), &frames);
    // The innermost function may be just about to note itself, or have just done so.
    CHECK(!frames.cut && (truth->depth < 2 || has_true_frames(&frames, truth->depth - 1)));
    interruptions++;
}

static void take_and_check(void) {
    static struct hh_stack_frames frames;
    hh_stack_read(take(), &frames);
    CHECK(!frames.cut && has_true_frames(&frames, truth->depth));
}

// Most of these signals interrupt the taking of another stack.
void interrupted_anywhere(void) {
    take_and_check();
    handle(SIGALRM, check_interrupted, 0);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    for (uint64_t seed = 0; interruptions < 1000; seed++)
        wander(seed % 16, 20, 1000, take_and_check);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

static ucontext_t scheduler, fiber;
static struct truth fiber_truth;

static void check_and_yield(void) {
    ENTER();
    check_here();
    swapcontext(&fiber, &scheduler);
    check_here();
    LEAVE();
}

static void run_fiber(void) {
    wander(6, 30, 1000, check_and_yield);
}

// Each fiber's stack is unmapped while its frames are the ones that the thread remembers.
void fibers(void) {
    struct truth *own = truth;
    for (volatile int round = 0; round < 20; round++) {
        getcontext(&fiber);
        fiber.uc_stack = (stack_t){map(FIBER_STACK, PROT_READ | PROT_WRITE), 0, FIBER_STACK};
        makecontext(&fiber, run_fiber, 0);
        fiber_truth.depth = 0;
        for (volatile int turn = 0; turn < 50; turn++) {
            truth = own;
            if (turn % 7 == 0)
                check_here();
            truth = &fiber_truth;
            swapcontext(&scheduler, &fiber);
        }
        CHECK(mprotect(fiber.uc_stack.ss_sp, FIBER_STACK, PROT_NONE) == 0);
    }
}

static void *run_neighbour(void *stack) {
    truth = &fiber_truth;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){stack, 0, FIBER_STACK};
    makecontext(&fiber, run_fiber, 0);
    swapcontext(&scheduler, &fiber);
    CHECK(mprotect(stack, FIBER_STACK, PROT_NONE) == 0);
    truth->depth = 0;
    check_here();
    return NULL;
}

// Nothing but the thread's descriptor says where its stack ends and the fiber's begins.
void fiber_below_a_stack_without_guard(void) {
    char *stacks = map(2 * FIBER_STACK, PROT_READ | PROT_WRITE);
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stacks + FIBER_STACK, FIBER_STACK);
    CHECK(pthread_create(&thread, &attributes, run_neighbour, stacks) == 0);
    pthread_join(thread, NULL);
}

static generated_caller *generated;

static OPAQUE void called_from_generated(void) {
    const struct hh_stack_frames *frames = frames_of(take());
    CHECK(frames->pcs[1] == (uintptr_t)generated + GENERATED_RETURN);
    CHECK(!frames->cut && has_true_frames(frames, truth->depth));
}

static OPAQUE void call_generated(void) {
    ENTER();
    generated(called_from_generated);
    LEAVE();
}

void generated_code(void) {
    generated = generate_caller();
    wander(7, 10, 500, call_generated);
}

static OPAQUE void pass_without_tables(void) {
    ENTER();
    call_without_tables(check_here);
    LEAVE();
}

void code_without_tables(void) {
    struct hh_row row;
    uintptr_t address = (uintptr_t)call_without_tables;
    CHECK(!hh_find_row(hh_module_at(address), address, &row));
    wander(10, 10, 500, pass_without_tables);
}

static uintptr_t wild_word(uint64_t *random, const struct hh_range *ranges, size_t count) {
    uint64_t dice = hh_random(random);
    struct hh_range range = ranges[dice % count];
    return (range.start + hh_random(random) % range.size) & (dice >> 63 ? -8 : -1);
}

// Walks from any instruction of libc, with any registers, over a stack of rubbish between holes.
void wild_registers(void) {
    size_t size = 64 * HH_KIB;
    char *area = map(3 * size, PROT_NONE);
    uintptr_t *stack = (uintptr_t *)(area + size);
    CHECK(mprotect(stack, size, PROT_READ | PROT_WRITE) == 0);
    struct hh_range libc = hh_module_at((uintptr_t)dlsym(RTLD_NEXT, "qsort"))->range;
    struct hh_range ranges[] = {
        libc,      libc, {(uintptr_t)stack, size}, {(uintptr_t)area, 3 * size}, {0, UINTPTR_MAX},
        {-64, 128}};
    uint64_t random = 8;
    for (size_t i = 0; i < size / sizeof *stack; i++)
        stack[i] = wild_word(&random, ranges, HH_COUNT(ranges));
    unsigned stepped = 0;
    for (int round = 0; round < 20000; round++) {
        ucontext_t context;
        uintptr_t *words = (uintptr_t *)&context.uc_mcontext;
#ifdef __powerpc64__
        words = context.uc_mcontext.gp_regs + 1; // up to the link register
#endif
        for (size_t i = 0; i < HH_REGISTER_COUNT + 2; i++)
            words[i] = wild_word(&random, ranges, HH_COUNT(ranges));
        stepped += frames_of(hh_stack_of_context(hh_thread_attach(), &context))->depth > 1;
        uintptr_t pcs[16];
        CHECK(hh_backtrace(NULL, &context, 0, pcs, HH_COUNT(pcs)) == 0 ||
              pcs[0] == hh_context_pc(&context));
    }
    CHECK(stepped > 50);
    check_here();
}

// A copy of a library's unwind data, between holes, with more and more bytes changed.
void corrupt_unwind_data(void) {
    const struct hh_module *real = hh_module_at((uintptr_t)corrupt_unwind_data);
    const struct hh_segment *segment = hh_module_segment(real, real->eh_frame_header);
    size_t size = segment->range.start + segment->range.size - real->eh_frame_header;
    size_t room = hh_align_up(size, 64 * HH_KIB);
    char *area = map(3 * room, PROT_NONE), *copy = area + 2 * room - hh_align_up(size, 4);
    CHECK(mprotect(area + room, room, PROT_READ | PROT_WRITE) == 0);
    struct hh_module *module = calloc(1, sizeof *module + sizeof *segment);
    module->eh_frame_header = (uintptr_t)copy;
    module->segments[module->segment_count++] =
        (struct hh_segment){{(uintptr_t)copy, size}, .readable = true};

    struct hh_range code = hh_module_segment(real, (uintptr_t)corrupt_unwind_data)->range;
    uint64_t random = 9;
    unsigned described = 0;
    for (int round = 0; round < 40000; round++) {
        if (round % 400 == 0)
            memcpy(copy, (void *)real->eh_frame_header, size);
        copy[hh_random(&random) % size] = (char)hh_random(&random);
        uintptr_t address = wild_word(&random, &code, 1) + (uintptr_t)copy - real->eh_frame_header;
        described += hh_rule_at(module, address).kind != HH_RULE_GUESSED;
    }
    CHECK(described > 4000);
    free(module);
}

static hh_stack in_plugin;

static OPAQUE void called_from_plugin(void) {
    const struct hh_stack_frames *frames = frames_of(in_plugin = take());
    CHECK(!frames->cut && has_true_frames(frames, truth->depth));
}

static OPAQUE void *call_plugin(const char *name) {
    char path[PATH_MAX];
    ENTER();
    snprintf(path, sizeof path, "%s/libstacks_plugin_%s.so", program_directory, name);
    void *library = dlopen(path, RTLD_NOW);
    CHECK(library);
    ((void (*)(void (*)(void)))dlsym(library, "call_back"))(called_from_plugin);
    LEAVE();
    return library;
}

// The two plug-ins have the same addresses, but frames of different sizes.
void replaced_library(void) {
    hh_stack stacks[2] = {0};
    size_t bytes = 0;
    bool in_dlclose = false;
    for (volatile int round = 0; round < 40; round++) {
        void *library = call_plugin(round % 2 ? "large" : "small");
        CHECK(in_plugin != stacks[(round + 1) % 2]);
        CHECK(frames_of(stacks[round % 2] = in_plugin)->pcs[1] < (uintptr_t)1 << 56);
        // As if another thread loaded the next one before dlclose had returned.
        if (in_dlclose)
            hh_stacks_after_dlclose();
        hh_stacks_before_dlclose();
        dlclose(library);
        if (!(in_dlclose = round % 3 == 0)) {
            hh_stacks_after_dlclose();
            CHECK(frames_of(in_plugin)->pcs[1] >= (uintptr_t)1 << 56);
        }
        bytes = round == 10 ? hh_stack_table_bytes() : bytes;
    }
    // An emulator may never use an address twice.
    unsigned modules = hh_first_module()->index;
    CHECK(modules > 20 || hh_stack_table_bytes() == bytes);
}

static OPAQUE void take_first_stack(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    static uintptr_t top;
    top = (uintptr_t)__builtin_frame_address(0);
    hh_stack_of_context(hh_this_thread, context);
    in_plugin = take();
    const char *lowest = fiber.uc_stack.ss_sp;
    while (*lowest == 'x')
        lowest++;
    fiber.uc_stack.ss_size = top - (uintptr_t)lowest;
}

// The first stack is the most expensive: it decodes unwind data and describes modules.
void small_stack_use(void) {
    fiber.uc_stack = (stack_t){map(FIBER_STACK, PROT_READ | PROT_WRITE), 0, FIBER_STACK};
    memset(fiber.uc_stack.ss_sp, 'x', FIBER_STACK);
    CHECK(sigaltstack(&fiber.uc_stack, NULL) == 0);
    hh_thread_attach();
    handle(SIGUSR1, take_first_stack, SA_ONSTACK);
    raise(SIGUSR1);
    CHECK(!frames_of(in_plugin)->cut);
    printf("%zu bytes of stack\n", fiber.uc_stack.ss_size);
    CHECK(fiber.uc_stack.ss_size < 3 * HH_KIB);
    on_thread(take_and_check, PTHREAD_STACK_MIN);
}
