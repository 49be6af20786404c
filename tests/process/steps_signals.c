// What programs do with signals. They print what they see, to be compared with a run without us.
#include "actor.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

// The obsolete calls are among those under test.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static volatile sig_atomic_t ticks, foreign_ticks;

static long blocked_signals(void) {
    sigset_t set;
    sigprocmask(SIG_BLOCK, NULL, &set);
    return (long)set.__val[0];
}

// NOLINTBEGIN(bugprone-signal-handler): it only ever interrupts the step that raises it
static void tell(int number) {
    say_number("caught", number);
    say_number("blocked", blocked_signals());
}
// NOLINTEND(bugprone-signal-handler)

static void tell_and_die(int number) {
    tell(number);
    signal(number, SIG_DFL);
    raise(number);
}

static void tell_and_exit(int number) {
    tell(number);
    _exit(5);
}

static const char *name_of(sighandler_t handler) {
    return handler == SIG_DFL    ? "default"
           : handler == SIG_IGN  ? "ignored"
           : handler == SIG_HOLD ? "held"
           : handler == SIG_ERR  ? "error"
           : handler == tell     ? "ours"
                                 : "other";
}

static void handle(void) {
    int number = (int)take_number();
    const char *how = take_word();
    struct sigaction action = {.sa_handler = tell}, old = {.sa_handler = SIG_ERR};
    sigaddset(&action.sa_mask, SIGWINCH);
    if (strcmp(how, "once") == 0)
        action.sa_flags = (int)SA_RESETHAND;
    else if (strcmp(how, "die") == 0)
        action.sa_handler = tell_and_die;
    else if (strcmp(how, "exit") == 0)
        action.sa_handler = tell_and_exit;
    else if (strcmp(how, "ignore") == 0)
        action.sa_handler = SIG_IGN;

    if (strcmp(how, "signal") == 0)
        old.sa_handler = signal(number, tell);
    else if (strcmp(how, "default") == 0)
        old.sa_handler = signal(number, SIG_DFL);
    else if (strcmp(how, "sysv") == 0)
        old.sa_handler = sysv_signal(number, tell);
    else if (strcmp(how, "sigset") == 0)
        old.sa_handler = sigset(number, tell);
    else if (strcmp(how, "hold") == 0)
        old.sa_handler = sigset(number, SIG_HOLD);
    else if (strcmp(how, "interrupt") == 0)
        say_number("siginterrupt", siginterrupt(number, 1));
    else
        sigaction(number, &action, &old);
    say(name_of(old.sa_handler));
}

static void show_stack(void) {
    stack_t stack;
    sigaltstack(NULL, &stack);
    say_number("stack flags", stack.ss_flags);
    say_number("stack size", (long)stack.ss_size);
}

static void show(void) {
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) != 0)
            continue;
        char line[128];
        unsigned flags = SA_RESETHAND | SA_RESTART | SA_NODEFER | SA_SIGINFO | SA_ONSTACK;
        snprintf(line, sizeof line, "%d %s %x %lx", number, name_of(action.sa_handler),
                 action.sa_flags & flags, action.sa_mask.__val[0]);
        say(line);
    }
    say_number("blocked", blocked_signals());
    show_stack();
}

// The signal 0 stands for all.
static sigset_t take_signals(void) {
    sigset_t set;
    int number = (int)take_number();
    (number ? sigemptyset : sigfillset)(&set);
    if (number)
        sigaddset(&set, number);
    return set;
}

static void block(void) {
    sigset_t set = take_signals();
    sigprocmask(SIG_BLOCK, &set, NULL);
}

static void unblock(void) {
    sigset_t set = take_signals();
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}

static void accept_signal(void) {
    sigset_t set = take_signals();
    say_number("accepted", sigtimedwait(&set, NULL, &(struct timespec){0}));
}

static void wait_for_signal(void) {
    sigset_t set = take_signals();
    int number = 0;
    REQUIRE(sigwait(&set, &number) == 0);
    say_number("accepted", number);
}

static void suspend(void) {
    sigset_t none;
    sigemptyset(&none);
    sigsuspend(&none);
}

static void own_stack(void) {
    size_t size = (size_t)take_number();
    char *memory = size ? guarded_stack(size) : NULL;
    stack_t stack = {.ss_sp = memory, .ss_size = size, .ss_flags = size ? 0 : SS_DISABLE};
    REQUIRE(sigaltstack(&stack, NULL) == 0);
}

static char **handler_block;

static void run_handler_block(int number) {
    (void)number;
    run_steps(handler_block);
}

// Runs a block in a handler that asks for the alternate stack.
static void in_handler(void) {
    handler_block = take_block();
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = run_handler_block, .sa_flags = SA_ONSTACK},
              NULL);
    raise(SIGUSR1);
}

static void raise_step(void) {
    raise((int)take_number());
}

static void kill_step(void) {
    kill(getpid(), (int)take_number());
}

static void count_tick(int number, siginfo_t *info, void *context) {
    (void)number, (void)context;
    ticks++;
    foreign_ticks += info->si_code != SI_KERNEL;
}

static void tick_with(int timer, int number) {
    ticks = 0;
    sigaction(number, &(struct sigaction){.sa_sigaction = count_tick, .sa_flags = SA_SIGINFO},
              NULL);
    setitimer(timer, &(struct itimerval){{0, 4000}, {0, 4000}}, NULL);
    while (ticks < 3)
        spin(4);
    setitimer(timer, &(struct itimerval){0}, NULL);
    say_number("ticks that were not the program's", foreign_ticks);
}

static void own_timers(void) {
    tick_with(ITIMER_PROF, SIGPROF);
    tick_with(ITIMER_VIRTUAL, SIGVTALRM);
    tick_with(ITIMER_REAL, SIGALRM);
}

static void crash(void) {
    static int *volatile nowhere = (int *)8;
    *nowhere = 1;
}

static int descend(volatile char *above) {
    volatile char frame[4000] = {*above};
    return *above == 1 ? 0 : descend(frame) + frame[1];
}

static void overflow(void) {
    descend(&(char){0});
}

const struct step signal_steps[] = {
    {"handle", handle},         {"show", show},
    {"block", block},           {"unblock", unblock},
    {"accept", accept_signal},  {"sigwait", wait_for_signal},
    {"suspend", suspend},       {"own-stack", own_stack},
    {"raise", raise_step},      {"kill", kill_step},
    {"own-timers", own_timers}, {"crash", crash},
    {"overflow", overflow},     {"in-handler", in_handler},
    {"stack", show_stack},      {0},
};
