// Shares signals with the program. The kernel runs our handler wherever we need to hear of a
// signal; the program's own dispositions and masks are kept here, obeyed, and reported back to it.
// Everything is signal-safe.
#pragma once

#include "base/signal_mask.h"

// `take` returns false for a signal that is the program's. Holds for good.
void hh_signals_sample_on(int number, bool (*take)(const siginfo_t *info, void *context));
// `obey` is called for each delivery, and then the program's handler if it has one.
void hh_signals_obey(int number, void (*obey)(int number));

// `last_words` runs when a signal is about to end the process. It is not `certain` when the
// program's handler for SIGABRT has returned to what may be abort. To be repeated in a forked
// child, for which other signals may be fatal.
void hh_signals_watch_death(void (*last_words)(int number, bool certain));

// What the program gets for sigaction and pthread_sigmask.
int hh_program_sigaction(int number, const struct sigaction *action, struct sigaction *old);
int hh_program_sigmask(int how, const sigset_t *set, sigset_t *old);

// The signals that the program has blocked in this thread and that we keep open behind its back.
hh_signals hh_signals_hidden(void);
// On a new thread, with those of its creator.
void hh_signals_thread_start(hh_signals inherited);

// Leaves the mask and the ignored signals as the next program should inherit them.
void hh_signals_before_exec(void);
void hh_signals_after_failed_exec(void);
