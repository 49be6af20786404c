/* The C++ spelling of malloc_hook_c.h. */
#pragma once

#include "malloc_hook_c.h"

class MallocHook {
  public:
    typedef MallocHook_NewHook NewHook;
    typedef MallocHook_DeleteHook DeleteHook;

    static bool AddNewHook(NewHook hook) {
        return MallocHook_AddNewHook(hook);
    }
    static bool RemoveNewHook(NewHook hook) {
        return MallocHook_RemoveNewHook(hook);
    }
    static NewHook SetNewHook(NewHook hook) {
        return MallocHook_SetNewHook(hook);
    }
    static bool AddDeleteHook(DeleteHook hook) {
        return MallocHook_AddDeleteHook(hook);
    }
    static bool RemoveDeleteHook(DeleteHook hook) {
        return MallocHook_RemoveDeleteHook(hook);
    }
    static DeleteHook SetDeleteHook(DeleteHook hook) {
        return MallocHook_SetDeleteHook(hook);
    }
    static int GetCallerStackTrace(void **pcs, int capacity, int skip) {
        return MallocHook_GetCallerStackTrace(pcs, capacity, skip);
    }
};
