#include "unwind/libunwind.h"

#include "base/message.h"
#include "unwind/arch.h"

#include <dlfcn.h>
#include <errno.h>

typedef int backtrace_function(void **pcs, int capacity);

static backtrace_function *_Atomic backtrace;

void hh_libunwind_load(void) {
    static _Atomic int attempts;
    if (atomic_fetch_add(&attempts, 1))
        return;
    if (HH_LIBUNWIND_FAULTS) {
        hh_message(HH_WARNING, "hotheap: libunwind can crash programs on this processor; "
                               "using the built-in walker");
        return;
    }
    void *library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
    backtrace_function *found = library ? dlsym(library, "unw_backtrace") : NULL;
    if (!found) {
        hh_message(HH_WARNING, "hotheap: cannot load libunwind.so.8; %s",
                   HH_HAS_WALKER ? "using the built-in walker" : "stacks will have one frame");
        return;
    }
    // Its first call sets it up, which a signal handler could not.
    void *pcs[4];
    found(pcs, HH_COUNT(pcs));
    atomic_store(&backtrace, found);
}

bool hh_libunwind_loaded(void) {
    return atomic_load(&backtrace) != NULL;
}

uintptr_t *hh_libunwind_backtrace(uintptr_t innermost, uintptr_t *pcs, unsigned capacity,
                                  unsigned *count) {
    int saved = errno, total = atomic_load(&backtrace)((void **)pcs, (int)capacity);
    errno = saved;
    for (int i = 0; i < total; i++)
        pcs[i] = hh_plain_address(pcs[i]);
    for (int i = 0; i < total && i < HH_LIBUNWIND_SLACK; i++) {
        if (pcs[i] == innermost) {
            *count = (unsigned)(total - i);
            return pcs + i;
        }
    }
    *count = 1;
    *pcs = innermost;
    return pcs;
}
