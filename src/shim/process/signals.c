// Every way in which libc lets a program set or see a disposition, a mask or a signal stack.
#include "control/signals.h"
#include "shim/api/owner.h"
#include "shim/process/wrapper.h"

static _Atomic hh_signals interrupting; // by siginterrupt

static int with_errno(int error) {
    if (error)
        errno = error;
    return error ? -1 : 0;
}

static bool is_signal(int number) {
    return number > 0 && number < NSIG;
}

HH_WRAPPER int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    return hh_program_sigaction(number, action, old);
}

HH_WRAPPER int pthread_sigmask(int how, const sigset_t *set, sigset_t *old) {
    return hh_program_sigmask(how, set, old);
}

HH_WRAPPER int sigprocmask(int how, const sigset_t *set, sigset_t *old) {
    return with_errno(hh_program_sigmask(how, set, old));
}

HH_WRAPPER int sigaltstack(const stack_t *stack, stack_t *old) {
    return with_errno(-hh_owner()->sigaltstack(stack, old));
}

static sighandler_t set_handler(int number, sighandler_t handler, unsigned flags, hh_signals mask) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags}, old;
    *hh_signals_in(&action.sa_mask) = mask;
    if (with_errno(handler == SIG_ERR ? EINVAL : 0) || hh_program_sigaction(number, &action, &old))
        return SIG_ERR;
    return old.sa_handler;
}

HH_WRAPPER sighandler_t signal(int number, sighandler_t handler) {
    hh_signals own = is_signal(number) ? HH_SIGNAL(number) : 0;
    return set_handler(number, handler, interrupting & own ? 0 : SA_RESTART, own);
}

HH_WRAPPER sighandler_t bsd_signal(int number, sighandler_t handler) {
    return signal(number, handler);
}

// What `signal` means under -std=c11.
HH_WRAPPER sighandler_t __sysv_signal(int number, sighandler_t handler) {
    return set_handler(number, handler, SA_RESETHAND | SA_NODEFER, 0);
}

HH_WRAPPER sighandler_t sysv_signal(int number, sighandler_t handler) {
    return __sysv_signal(number, handler);
}

HH_WRAPPER int siginterrupt(int number, int interrupt) {
    struct sigaction action;
    if (hh_program_sigaction(number, NULL, &action) != 0)
        return -1;
    interrupting = (interrupting & ~HH_SIGNAL(number)) | (interrupt ? HH_SIGNAL(number) : 0);
    action.sa_flags = (action.sa_flags & ~SA_RESTART) | (interrupt ? 0 : SA_RESTART);
    return hh_program_sigaction(number, &action, NULL);
}

HH_WRAPPER sighandler_t sigset(int number, sighandler_t handler) {
    struct sigaction action = {.sa_handler = handler}, old;
    if (hh_program_sigaction(number, handler == SIG_HOLD ? NULL : &action, &old) != 0)
        return SIG_ERR;
    sigset_t own = {{HH_SIGNAL(number)}}, blocked;
    hh_program_sigmask(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &own, &blocked);
    return sigismember(&blocked, number) ? SIG_HOLD : old.sa_handler;
}
