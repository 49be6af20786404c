// gperftools' malloc_hook_c.h. The allocator has a watcher only while there is a hook.
#include "alloc/observer.h"
#include "shim/api/stacktrace.h"

#include <dlfcn.h>
#include <errno.h>
#include <hotheap/compat/gperftools/malloc_hook_c.h>

#define LISTED 7

// The place after the listed ones is for the Set calls.
typedef void *_Atomic hook_list[LISTED + 1];

static hook_list new_hooks, delete_hooks;
// Who called the allocator, while this thread is in a hook. By value, as a hook may throw or jump.
static HH_THREAD_LOCAL struct hh_caller hooked_caller;

static void allocated(const void *block, const struct hh_request *request) {
    struct hh_caller outer = hooked_caller;
    hooked_caller = request->caller;
    int saved_errno = errno;
    for (size_t i = 0; i <= LISTED; i++) {
        MallocHook_NewHook hook = new_hooks[i];
        if (hook)
            hook(block, request->size);
    }
    errno = saved_errno;
    hooked_caller = outer;
}

static void releasing(const void *block, const struct hh_caller *caller) {
    struct hh_caller outer = hooked_caller;
    hooked_caller = *caller;
    int saved_errno = errno;
    for (size_t i = 0; i <= LISTED; i++) {
        MallocHook_DeleteHook hook = delete_hooks[i];
        if (hook)
            hook(block);
    }
    errno = saved_errno;
    hooked_caller = outer;
}

static bool any_hook(void) {
    for (size_t i = 0; i <= LISTED; i++)
        if (new_hooks[i] || delete_hooks[i])
            return true;
    return false;
}

// Takes no lock, which fork could leave held. Whoever sets the watcher last has looked again since.
static void update_watcher(void) {
    static const struct hh_watcher watcher = {allocated, releasing};
    bool wanted;
    do
        hh_set_watcher((wanted = any_hook()) ? &watcher : NULL);
    while (wanted != any_hook());
}

static int replace(hook_list hooks, void *old, void *fresh) {
    for (size_t i = 0; old != fresh && i < LISTED; i++) {
        if (atomic_compare_exchange_strong(&hooks[i], &(void *){old}, fresh)) {
            update_watcher();
            return 1;
        }
    }
    return 0;
}

static void *set(hook_list hooks, void *hook) {
    void *old = atomic_exchange(&hooks[LISTED], hook);
    update_watcher();
    return old;
}

// Where we are preloaded over gperftools itself, it removes its own first hooks through these
// names, and aborts if that fails.
static HH_COLD void *pass_on(const char *name, void *hook) {
    void *(*next)(void *) = dlsym(RTLD_NEXT, name);
    if (!next)
        dlerror();
    return next ? next(hook) : NULL;
}

int MallocHook_AddNewHook(MallocHook_NewHook hook) {
    return replace(new_hooks, NULL, hook);
}

int MallocHook_RemoveNewHook(MallocHook_NewHook hook) {
    return replace(new_hooks, hook, NULL) || (int)(intptr_t)pass_on(__func__, hook);
}

MallocHook_NewHook MallocHook_SetNewHook(MallocHook_NewHook hook) {
    return set(new_hooks, hook);
}

int MallocHook_AddDeleteHook(MallocHook_DeleteHook hook) {
    return replace(delete_hooks, NULL, hook);
}

int MallocHook_RemoveDeleteHook(MallocHook_DeleteHook hook) {
    return replace(delete_hooks, hook, NULL);
}

MallocHook_DeleteHook MallocHook_SetDeleteHook(MallocHook_DeleteHook hook) {
    return set(delete_hooks, hook);
}

int MallocHook_GetCallerStackTrace(void **pcs, int capacity, int skip) {
    return hh_stack_trace(hooked_caller.pc ? hooked_caller : HH_CALLER(), NULL, pcs, capacity,
                          skip);
}

// As in gperftools 2.18, hooks for mappings are refused. The result is 0 or a null pointer.
#define REFUSE(name)                                                                               \
    HH_EXPORT intptr_t name(void *hook) {                                                          \
        return (intptr_t)pass_on(#name, hook);                                                     \
    }
#define REFUSED(kind) REFUSE(MallocHook_Set##kind) REFUSE(MallocHook_Remove##kind)
#define REFUSED_HOOK(kind) REFUSE(MallocHook_Add##kind##Hook) REFUSED(kind##Hook)

// clang-format off
REFUSED_HOOK(PreMmap)
REFUSED_HOOK(Mmap)
REFUSED_HOOK(Munmap)
REFUSED_HOOK(Mremap)
REFUSED_HOOK(PreSbrk)
REFUSED_HOOK(Sbrk)
REFUSED(MmapReplacement)
REFUSED(MunmapReplacement)
