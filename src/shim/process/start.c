#include "shim/allocator_api/start.h"
#include "base/settings.h"
#include "control/profilers.h"
#include "control/threads.h"
#include "shim/api/owner.h"
#include "shim/process/wrapper.h"

#include <sys/single_threaded.h>

void hh_start(void) {
    static _Atomic bool started;
    if (atomic_exchange(&started, true))
        return;
    int saved_errno = errno;
    bool is_owner = hh_owner() == &hh_own_calls;
    if (is_owner || hh_has_allocator)
        hh_settings_read();
    if (!is_owner)
        hh_settings.cpu_name = NULL, hh_settings.control = false;
    if (!hh_has_allocator)
        hh_settings.heap_name = NULL;
    hh_watch_fork();
    hh_watch_exit();
    hh_profilers_start_from_environment();
    hh_allocator_api_start();
    errno = saved_errno;
}

// The priority puts it before a program's own constructors when it is linked from the archive.
__attribute__((constructor(101))) static void start_on_load(void) {
    // Under dlopen this may be any thread.
    if (__libc_single_threaded || gettid() == getpid())
        hh_threads_begin(0);
    hh_start();
}
