#include "control/signals.h"

#include "control/libc.h"
#include "cpu/cpu.h"
#include "profile/writer.h"

#include <sys/single_threaded.h>

#define FAULTS                                                                                     \
    (HH_SIGNAL(SIGSEGV) | HH_SIGNAL(SIGBUS) | HH_SIGNAL(SIGILL) | HH_SIGNAL(SIGFPE) |              \
     HH_SIGNAL(SIGTRAP))
#define NOT_FATAL                                                                                  \
    (HH_SIGNAL(SIGCHLD) | HH_SIGNAL(SIGCONT) | HH_SIGNAL(SIGURG) | HH_SIGNAL(SIGWINCH) |           \
     HH_SIGNAL(SIGSTOP) | HH_SIGNAL(SIGTSTP) | HH_SIGNAL(SIGTTIN) | HH_SIGNAL(SIGTTOU))
// Not SIGSYS: it comes from a sandbox, which would forbid our last words too.
#define STANDARD_FATAL ((HH_SIGNAL(32) - 1) & ~NOT_FATAL & ~HH_SIGNAL(SIGKILL) & ~HH_SIGNAL(SIGSYS))

// Every handler can be called with three arguments, as the kernel does.
typedef void handler(int, siginfo_t *, void *);
#define DEFAULT ((handler *)(void *)SIG_DFL)
#define IGNORE ((handler *)(void *)SIG_IGN)

// What the program has asked for. It counts only while the kernel's handler is `dispatch`, so libc
// may still save, change and restore dispositions by itself, as system does.
static struct {
    handler *_Atomic handler;
    _Atomic int flags;
    _Atomic hh_signals mask;
} wanted[NSIG];

static _Atomic hh_signals watched;   // to hear of death
static _Atomic hh_signals listened;  // for samples and commands
static _Atomic hh_signals kept_open; // listened to, and the program has no handler that they need
static HH_THREAD_LOCAL _Atomic hh_signals hidden;

static int sample_signal;
static bool (*take_sample)(const siginfo_t *, void *);
static void (*obey_command)(int);
static void (*say_last_words)(int, bool);

static bool is_function(handler *action) {
    return action != DEFAULT && action != IGNORE;
}

static void die(int number, siginfo_t *info, ucontext_t *context) {
    bool is_fault = (HH_SIGNAL(number) & FAULTS) && info->si_code > 0;
    // The first process of a container is immune to default actions.
    if ((HH_SIGNAL(number) & NOT_FATAL) || (getpid() == 1 && !is_fault))
        return;
    hh_mask_signals(SIG_BLOCK, HH_ALL_SIGNALS);
    if (say_last_words)
        say_last_words(number, true);
    // The signal would merge with a pending sample, which the kernel drops once its timer is gone.
    if (number == sample_signal)
        hh_discard_pending(HH_SIGNAL(number));
    // The same signal strikes again when this handler has returned, so that a core dump shows the
    // program's own registers and cause. No other may come first.
    hh_libc()->sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    if (!hh_queue_signal(number, info))
        HH_SYSCALL(SYS_tgkill, getpid(), gettid(), number);
    *hh_signals_in(&context->uc_sigmask) = ~HH_SIGNAL(number);
}

// The program has this signal blocked: from now on it really is, and it is made pending again.
static void defer(int number, const siginfo_t *info, ucontext_t *context) {
    hidden &= ~HH_SIGNAL(number);
    *hh_signals_in(&context->uc_sigmask) |= HH_SIGNAL(number);
    if (info->si_code != SI_TKILL) {
        if (HH_SYSCALL(SYS_rt_sigqueueinfo, getpid(), number, info) != 0)
            HH_SYSCALL(SYS_kill, getpid(), number);
        return;
    }
    // Samples wait in the thread's queue too, and the signal would merge with one that is there.
    bool may_merge = number == sample_signal && hh_writer_is_ours();
    if (may_merge)
        hh_cpu_pause();
    HH_SYSCALL(SYS_tgkill, getpid(), gettid(), number);
    if (may_merge)
        hh_cpu_resume();
}

// Returns whether the signal goes on to the program.
static bool listen_first(int number, siginfo_t *info, ucontext_t *context) {
    bool is_command = number != sample_signal;
    if (!is_command && take_sample(info, context))
        return false;
    bool for_program = !is_command || is_function(wanted[number].handler);
    if (for_program && (hidden & HH_SIGNAL(number))) {
        defer(number, info, context);
        return false;
    }
    if (is_command) {
        int saved_errno = errno;
        obey_command(number);
        errno = saved_errno;
    }
    if (for_program)
        hh_mask_signals(SIG_SETMASK,
                        *hh_signals_in(&context->uc_sigmask) | wanted[number].mask |
                            (wanted[number].flags & SA_NODEFER ? 0 : HH_SIGNAL(number)));
    return for_program;
}

static void dispatch(int number, siginfo_t *info, void *context) {
    // Not relaxed: `listened` publishes the functions that listen_first calls.
    if ((listened & HH_SIGNAL(number)) && !listen_first(number, info, context))
        return;
    handler *action = wanted[number].handler;
    if (is_function(action) && (wanted[number].flags & SA_RESETHAND))
        action = atomic_exchange(&wanted[number].handler, DEFAULT);
    if (action == DEFAULT) {
        die(number, info, context);
    } else if (number == SIGABRT && info->si_code == SI_TKILL && action != IGNORE) {
        // When a handler returns, abort restores the default action where no wrapper sees it.
        action(number, info, context);
        say_last_words(number, false);
    } else if (action != IGNORE) {
        action(number, info, context);
    }
}

static bool needs_dispatch(int number, const struct sigaction *action) {
    if ((listened & HH_SIGNAL(number)) || action->sa_sigaction == DEFAULT)
        return true;
    // The kernel would reset a one-shot handler to the real default action.
    return action->sa_sigaction != IGNORE &&
           (number == SIGABRT || (action->sa_flags & SA_RESETHAND));
}

static struct sigaction stand_in_for(int number, struct sigaction action) {
    bool has_handler = is_function(action.sa_sigaction);
    if (!has_handler)
        action.sa_flags = SA_RESTART;
    if (!has_handler || (listened & HH_SIGNAL(number))) {
        action.sa_flags = (action.sa_flags & ~SA_NODEFER) | SA_ONSTACK;
        *hh_signals_in(&action.sa_mask) = HH_ALL_SIGNALS;
    }
    action.sa_flags = (int)((action.sa_flags & ~SA_RESETHAND) | SA_SIGINFO);
    action.sa_sigaction = dispatch;
    return action;
}

static struct sigaction recall(int number) {
    struct sigaction action = {.sa_sigaction = wanted[number].handler,
                               .sa_flags = wanted[number].flags};
    *hh_signals_in(&action.sa_mask) = wanted[number].mask;
    return action;
}

static void remember(int number, struct sigaction action) {
    wanted[number].mask = *hh_signals_in(&action.sa_mask);
    wanted[number].flags = action.sa_flags;
    wanted[number].handler = action.sa_sigaction;
    if (is_function(action.sa_sigaction))
        kept_open &= ~HH_SIGNAL(number);
    else
        kept_open |= listened & HH_SIGNAL(number);
}

int hh_program_sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    if (number < 1 || number >= NSIG || !((watched | listened) & HH_SIGNAL(number)))
        return hh_libc()->sigaction(number, action, old);
    struct sigaction before = recall(number), stand_in;
    // A vfork child has dispositions of its own, but its parent's memory.
    if (action && needs_dispatch(number, action) && hh_writer_is_ours()) {
        stand_in = action->sa_sigaction == dispatch ? before : *action;
        remember(number, stand_in);
        stand_in = stand_in_for(number, stand_in);
        action = &stand_in;
    }
    int result = hh_libc()->sigaction(number, action, old);
    if (result == 0 && old && old->sa_sigaction == dispatch)
        *old = before;
    return result;
}

static int lowest(hh_signals signals) {
    return __builtin_ctzll(signals) + 1;
}

static void take_over(hh_signals signals) {
    for (; signals; signals &= signals - 1) {
        struct sigaction action;
        if (hh_program_sigaction(lowest(signals), NULL, &action) == 0)
            hh_program_sigaction(lowest(signals), &action, NULL);
    }
}

// The same with one system call for each signal that has its default action, as nearly all do. The
// others have the wrong action for a moment, so no other thread may be there to receive them.
static void take_over_alone(hh_signals signals) {
    hh_signals before = hh_block_signals();
    for (; signals; signals &= signals - 1) {
        int number = lowest(signals);
        struct sigaction stand_in = stand_in_for(number, (struct sigaction){0}), old;
        if (hh_libc()->sigaction(number, &stand_in, &old) != 0)
            continue;
        if (old.sa_sigaction == DEFAULT)
            remember(number, old);
        else
            hh_program_sigaction(number, &old, NULL);
    }
    hh_restore_signals(before);
}

static void hand_back(hh_signals signals) {
    for (; signals; signals &= signals - 1) {
        struct sigaction action;
        if (hh_program_sigaction(lowest(signals), NULL, &action) == 0)
            hh_libc()->sigaction(lowest(signals), &action, NULL);
    }
}

static void listen_to(int number) {
    listened |= HH_SIGNAL(number);
    take_over(HH_SIGNAL(number));
    hh_signals_thread_start(hidden);
}

void hh_signals_sample_on(int number, bool (*take)(const siginfo_t *, void *)) {
    take_sample = take;
    sample_signal = number;
    listen_to(number);
}

void hh_signals_obey(int number, void (*obey)(int)) {
    obey_command = obey;
    listen_to(number);
}

void hh_signals_watch_death(void (*last_words)(int, bool)) {
    say_last_words = last_words;
    // Only faults can kill the first process of a container.
    hh_signals fatal = getpid() == 1 ? FAULTS : STANDARD_FATAL;
    hand_back(watched & ~fatal & ~listened);
    hh_signals added = fatal & ~atomic_exchange(&watched, fatal);
    (__libc_single_threaded ? take_over_alone : take_over)(added);
}

int hh_program_sigmask(int how, const sigset_t *set, sigset_t *old) {
    hh_signals open = HH_LOAD(kept_open), before = HH_LOAD(hidden);
    sigset_t real;
    if (set && (open | before)) {
        // Only the first word is read, as only that need be there.
        hh_signals asked = *hh_signals_in((sigset_t *)set);
        real = (sigset_t){{how == SIG_UNBLOCK ? asked : asked & ~open}};
        set = &real;
        if (how == SIG_BLOCK || how == SIG_UNBLOCK)
            HH_STORE(hidden, (before & ~asked) | (how == SIG_BLOCK ? asked & open : 0));
        else if (how == SIG_SETMASK)
            HH_STORE(hidden, asked & open);
    }
    int error = hh_libc()->pthread_sigmask(how, set, old);
    if (!error && old)
        *hh_signals_in(old) |= before;
    return error;
}

hh_signals hh_signals_hidden(void) {
    return HH_LOAD(hidden);
}

void hh_signals_thread_start(hh_signals inherited) {
    hh_signals open = HH_LOAD(kept_open);
    // Hidden until we know, in case one is pending.
    HH_STORE(hidden, inherited | open);
    hh_signals blocked = open ? hh_mask_signals(SIG_UNBLOCK, open) & open : 0;
    hidden &= inherited | blocked;
}

void hh_signals_before_exec(void) {
    if (hidden)
        hh_mask_signals(SIG_BLOCK, hidden);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if ((listened & HH_SIGNAL(number)) && hh_program_sigaction(number, NULL, &action) == 0 &&
            action.sa_sigaction == IGNORE)
            hh_libc()->sigaction(number, &action, NULL);
    }
}

void hh_signals_after_failed_exec(void) {
    if (hidden)
        hh_mask_signals(SIG_UNBLOCK, hidden);
    take_over(listened);
}
