#include "base/syscall.h"
#include "control/libc.h"
#include "control/profilers.h"
#include "shim/api/timers.h"
#include "shim/process/wrapper.h"

#include <stdlib.h>

int __cxa_atexit(void (*function)(void *), void *argument, void *module);
int __cxa_at_quick_exit(void (*function)(void *), void *module);

static void finish(void *unused) {
    (void)unused;
    hh_profilers_finish(false);
    hh_timers_report();
}

void hh_watch_exit(void) {
    // Registered before libc registers the loader's clean-up, and for no module, so that it runs
    // after the destructors of every library and sees what they free.
    __cxa_atexit(finish, NULL, NULL);
    __cxa_at_quick_exit(finish, NULL);
}

HH_WRAPPER void _exit(int status) {
    hh_profilers_finish(true);
    if (hh_libc()->_exit)
        hh_libc()->_exit(status);
    for (;;)
        HH_SYSCALL(SYS_exit_group, status);
}

HH_WRAPPER void _Exit(int status) {
    _exit(status);
}
