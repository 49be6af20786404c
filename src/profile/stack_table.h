// Every stack that either profiler has seen, as a tree that only grows. The root of each stack says
// its thread name, its label and whether it was cut, so one number is a sample's whole key.
// Everything here is signal-safe and takes no lock.
#pragma once

#include "base/settings.h"
#include "base/thread.h"
#include "profile/stack_tree.h"

#include <ucontext.h>

// Never 0. When the table cannot grow, a reserved stack that says so.
typedef uint32_t hh_stack;

// Prepares the walker and the table. Called outside malloc and handlers; may be repeated.
void hh_stacks_start(void);

// Around each call of dlclose, so that frames keep the module that they were taken in.
void hh_stacks_before_dlclose(void);
void hh_stacks_after_dlclose(void);
// After any thread has been given a new name.
void hh_stacks_thread_renamed(void);
// In a forked child.
void hh_stacks_after_fork(void);

// The stack of the running thread from `caller` outwards.
hh_stack hh_stack_of_caller(struct hh_thread *thread, const struct hh_caller *caller);
// The same from where a signal interrupted it. Never equal to a stack of a caller.
hh_stack hh_stack_of_context(struct hh_thread *thread, const ucontext_t *context);

// A word for the use of the profiler that took the stack, at first 0.
HH_INLINE _Atomic uint32_t *hh_stack_slot(hh_stack stack) {
    return &hh_node(stack)->child;
}

// Bytes that the table has filled.
size_t hh_stack_table_bytes(void);

struct hh_stack_frames {
    uint32_t thread_name, label; // ids for `t=` and `l=`
    bool cut;
    unsigned depth;              // at least 1
    uintptr_t pcs[HH_MAX_DEPTH]; // leaf first, as they go in a file
};

// These two are only for the writer's bodies, which must end with hh_output_ending.
void hh_stack_read(hh_stack stack, struct hh_stack_frames *frames);

struct hh_stack_text {
    struct hh_stack_root root;
    const char *start; // " 0xPC 0xPC...", good until the next call
    size_t length;     // under 63 KiB
};

// Much faster than formatting each address, when stacks come in the order in which they were made.
struct hh_stack_text hh_stack_text(hh_stack stack);
