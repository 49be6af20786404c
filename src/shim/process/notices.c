// Calls that change what stacks mean.
#include "base/syscall.h"
#include "control/libc.h"
#include "profile/stack_table.h"
#include "shim/api/owner.h"
#include "shim/process/wrapper.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <sys/prctl.h>

HH_WRAPPER int dlclose(void *handle) {
    hh_stacks_before_dlclose();
    int result = hh_libc()->dlclose(handle);
    hh_stacks_after_dlclose();
    return result;
}

HH_WRAPPER int prctl(int option, ...) {
    long arguments[4];
    va_list rest;
    va_start(rest, option);
    for (size_t i = 0; i < HH_COUNT(arguments); i++)
        arguments[i] = va_arg(rest, long);
    va_end(rest);
    int result =
        (int)syscall(SYS_prctl, option, arguments[0], arguments[1], arguments[2], arguments[3]);
    if (option == PR_SET_NAME)
        hh_owner()->thread_renamed();
    return result;
}
