// The program's threads: how many there are, and an alternate signal stack for each, so that our
// handlers run after a stack overflow and never cause one. The program does not see that stack.
#pragma once

#include "base/signal_mask.h"

// Before a thread is created, and if that then fails.
void hh_threads_expect_one(void);
void hh_threads_expect_one_less(void);
// First thing on an expected thread. The main thread is one.
void hh_threads_begin(hh_signals hidden);
// In a forked child.
void hh_threads_count_again(void);

// From now on the calling thread and new ones get the stack.
void hh_threads_give_signal_stacks(void);
// What the program gets for sigaltstack, but with a negated error number.
int hh_program_sigaltstack(const stack_t *stack, stack_t *old);
