#include "shim/malloc/cxx_runtime.h"

#include "base/message.h"

#include <dlfcn.h>
#include <stdlib.h>

typedef void handler(void);

// These reach a runtime that was there at start-up with no need for memory.
extern handler *_ZSt15get_new_handlerv(void) __attribute__((weak));
extern void _ZSt17__throw_bad_allocv(void) __attribute__((weak));

void *hh_cxx_symbol(const char *name) {
    static const char *const runtimes[] = {"libstdc++.so.6", "libc++.so.1"};
    void *symbol = dlsym(RTLD_NEXT, name);
    for (size_t i = 0; !symbol && i < HH_COUNT(runtimes); i++) {
        void *runtime = dlopen(runtimes[i], RTLD_LAZY | RTLD_NOLOAD);
        symbol = runtime ? dlsym(runtime, name) : NULL;
    }
    return symbol;
}

bool hh_call_new_handler(void) {
    handler *(*get)(void) = _ZSt15get_new_handlerv;
    if (!get)
        get = hh_cxx_symbol("_ZSt15get_new_handlerv");
    handler *installed = get ? get() : NULL;
    if (installed)
        installed();
    return installed != NULL;
}

void hh_throw_bad_alloc(void) {
    handler *throw = _ZSt17__throw_bad_allocv;
    if (throw || (throw = hh_cxx_symbol("_ZSt17__throw_bad_allocv")))
        throw();
    hh_message(HH_ALWAYS, "hotheap: operator new is out of memory and cannot throw");
    abort();
}
