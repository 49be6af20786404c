// Functions that note their own return addresses, so that the right stack is known without any
// unwinder. There is no cmocka here, so that the tests also build for other architectures.
#pragma once

#include "profile/stack_table.h"
#include "scenario.h"

// Keeps a function's frame and its calls as written.
#ifdef __clang__
#define OPAQUE __attribute__((noinline))
#else
#define OPAQUE __attribute__((noipa))
#endif

struct truth {
    unsigned depth;
    uintptr_t returns[HH_MAX_DEPTH]; // outermost first
};

extern __thread struct truth *truth;

#define ENTER() (truth->returns[truth->depth++] = (uintptr_t)__builtin_return_address(0))
#define LEAVE() (truth->depth--)

// The stack of the function that calls it.
hh_stack take(void);
// Valid until the next call. For one thread at a time.
const struct hh_stack_frames *frames_of(hh_stack stack);

// Expects the frames after the first to be the noted ones, as far as both go.
void expect_true_frames(const struct hh_stack_frames *frames);
// Takes a stack, and expects it to be the true one, and whole if there is room for that.
void check_here(void);

// Calls `leaf` from many random paths through frames of every shape, up to `depth` deep.
void wander(uint64_t seed, unsigned depth, unsigned calls, void (*leaf)(void));

// Runs on a new thread, which has memory of its own, with `stack_size` if that is not 0.
void on_thread(void (*body)(void), size_t stack_size);

// Code in anonymous memory that calls its argument, with a frame pointer and no unwind data.
typedef void generated_caller(void (*function)(void));
generated_caller *generate_caller(void);
#ifdef __x86_64__
#define GENERATED_RETURN 6
#elif defined(__powerpc64__)
#define GENERATED_RETURN 24
#elif defined(__riscv)
#define GENERATED_RETURN 20
#else
#define GENERATED_RETURN 12
#endif
