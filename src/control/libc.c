#include "control/libc.h"

#include <dlfcn.h>

static struct hh_libc functions;
static _Atomic bool found;

// libc.a's own names for them, which are there only in a fully static program.
#define STATIC_NAME(name)                                                                          \
    extern __typeof__(*functions.name) __##name __attribute__((weak)) HH_HIDDEN
STATIC_NAME(pthread_sigmask);
STATIC_NAME(pthread_create);
STATIC_NAME(execve);
STATIC_NAME(execvpe);
STATIC_NAME(dlclose);
extern __typeof__(sigaction) __sigaction;

static void find_static(void) {
    functions = (struct hh_libc){
        .sigaction = __sigaction,
        .pthread_sigmask = __pthread_sigmask,
        .pthread_create = __pthread_create,
        .execve = __execve,
        .execvpe = __execvpe,
        .dlclose = __dlclose,
    };
}

static void *next_definition(const char *name) {
    // As the dependency of a dependency we come after libc, and wrap nothing.
    void *function = dlsym(RTLD_NEXT, name);
    return function ? function : dlsym(RTLD_DEFAULT, name);
}

static void find_shared(void) {
#define FIND(name) functions.name = next_definition(#name)
    FIND(sigaction);
    FIND(pthread_sigmask);
    FIND(pthread_create);
    FIND(execve);
    FIND(execvpe);
    FIND(dlclose);
    FIND(_exit);
    FIND(__register_atfork);
    FIND(pthread_setname_np);
    FIND(sigtimedwait);
    FIND(daemon);
    FIND(mmap);
    FIND(munmap);
    FIND(mremap);
}

const struct hh_libc *hh_libc(void) {
    // The first call comes before there is a second thread, since creating one is a call.
    if (HH_UNLIKELY(!atomic_load_explicit(&found, memory_order_acquire))) {
        (__pthread_create ? find_static : find_shared)();
        atomic_store_explicit(&found, true, memory_order_release);
    }
    return &functions;
}
