// Places from which a stack is hard to take, and calls that a sample must not disturb.
#include "actor.h"

#include <limits.h>
#include <link.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <ucontext.h>
#include <unistd.h>

char *guarded_stack(size_t size) {
    size_t page = (size_t)getpagesize();
    char *guard = mmap(NULL, page + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(guard != MAP_FAILED && mprotect(guard + page, size, PROT_READ | PROT_WRITE) == 0);
    return guard + page;
}

static __attribute__((noinline)) void descend_to(long depth, char **block) {
    if (depth)
        descend_to(depth - 1, block);
    else
        run_steps(block);
    __asm__ volatile("nop"); // keeps the recursion from becoming a loop
}

static void deep(void) {
    long depth = take_number();
    descend_to(depth, take_block());
}

static void *run_with_little_room(void *block) {
    pthread_attr_t attributes;
    void *bottom;
    size_t size;
    REQUIRE(pthread_getattr_np(pthread_self(), &attributes) == 0);
    pthread_attr_getstack(&attributes, &bottom, &size);
    pthread_attr_destroy(&attributes);
    volatile char used[(char *)__builtin_frame_address(0) - (char *)bottom - 4096];
    used[0] = 0;
    run_steps(block);
    return used[0] ? NULL : block;
}

// The smallest thread, with 4 KiB of its stack left.
static void tiny_thread(void) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    REQUIRE(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
    pthread_t thread;
    REQUIRE(pthread_create(&thread, &attributes, run_with_little_room, take_block()) == 0);
    pthread_join(thread, NULL);
}

static __thread ucontext_t scheduler, fiber;
static __thread char **fiber_block;

static void fiber_main(void) {
    for (;;) {
        run_steps(fiber_block);
        swapcontext(&fiber, &scheduler);
    }
}

// fiber N { } switches N times to a fiber that runs the block.
static void fiber_step(void) {
    enum { SIZE = 32768 };
    getcontext(&fiber);
    long turns = take_number();
    fiber_block = take_block();
    fiber.uc_stack = (stack_t){.ss_sp = guarded_stack(SIZE), .ss_size = SIZE};
    makecontext(&fiber, fiber_main, 0);
    while (turns-- > 0)
        swapcontext(&scheduler, &fiber);
}

static __thread sigjmp_buf landing;

static void try_block(void) {
    char **block = take_block(), **rest = script;
    if (!sigsetjmp(landing, 1))
        run_steps(block);
    script = rest;
}

static void jump(void) {
    siglongjmp(landing, 1);
}

static int run_for_module(struct dl_phdr_info *module, size_t size, void *block) {
    (void)module, (void)size;
    run_steps(block);
    return 1;
}

static void under_loader_lock(void) {
    dl_iterate_phdr(run_for_module, take_block());
}

// Each of these fails with EINTR after any handler, whatever its flags.
static void wait_in_calls(void) {
    int milliseconds = (int)take_number(), events = epoll_create1(0);
    REQUIRE(poll(NULL, 0, milliseconds) == 0);
    REQUIRE(epoll_wait(events, &(struct epoll_event){0}, 1, milliseconds) == 0);
    REQUIRE(select(0, NULL, NULL, NULL, &(struct timeval){.tv_usec = milliseconds * 1000L}) == 0);
    REQUIRE(usleep(milliseconds * 1000) == 0);
    close(events);
}

const struct step stack_steps[] = {
    {"deep", deep},
    {"bare", bare_step},
    {"tiny-thread", tiny_thread},
    {"fiber", fiber_step},
    {"try", try_block},
    {"jump", jump},
    {"loader-lock", under_loader_lock},
    {"wait-in-calls", wait_in_calls},
    {0},
};
