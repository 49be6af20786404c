// Wrappers that the archive lacks: in a fully static program they could not reach libc's.
#include "control/libc.h"
#include "control/profilers.h"
#include "profile/stack_table.h"
#include "shim/process/wrapper.h"

#include <unistd.h>

HH_WRAPPER int pthread_setname_np(pthread_t thread, const char *name) {
    int error = hh_libc()->pthread_setname_np(thread, name);
    hh_stacks_thread_renamed();
    return error;
}

// Its parent ends inside libc, where no wrapper sees it.
HH_WRAPPER int daemon(int keep_directory, int keep_descriptors) {
    hh_profilers_save("daemon");
    return hh_libc()->daemon(keep_directory, keep_descriptors);
}
