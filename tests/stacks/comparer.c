// Preloaded into real programs: takes the stack at each malloc, compares some of them with
// libunwind's, and says at exit how many it compared and how many differed.
#include "base/lock.h"
#include "profile/maps.h"
#include "profile/stack_table.h"

#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <stdio.h>

void *__libc_malloc(size_t size);

static HH_THREAD_LOCAL bool inside;
static struct hh_lock lock;
static bool started;
static unsigned long compared, different, cut;

static void compare(hh_stack stack, uintptr_t innermost) {
    static struct hh_stack_frames frames;
    static void *pcs[HH_MAX_DEPTH + 4];
    hh_stack_read(stack, &frames);
    hh_maps_forget_places();
    int count = unw_backtrace(pcs, HH_COUNT(pcs)), first = 0;
    while (first < count && (uintptr_t)pcs[first] != innermost)
        first++;
    // Beyond a root that has no unwind data, libunwind guesses on.
    bool same = count - first >= (int)frames.depth &&
                memcmp(frames.pcs, pcs + first, frames.depth * sizeof *pcs) == 0;
    compared++;
    different += !same;
    cut += frames.cut;
}

HH_EXPORT void *malloc(size_t size) {
    if (started && !inside) {
        inside = true;
        struct hh_caller caller = HH_CALLER();
        struct hh_thread *thread = hh_thread_attach();
        hh_stack stack = thread ? hh_stack_of_caller(thread, &caller) : 0;
        if (stack && hh_try_lock(&lock)) {
            compare(stack, caller.pc);
            hh_unlock(&lock);
        }
        inside = false;
    }
    return __libc_malloc(size);
}

__attribute__((constructor)) static void start(void) {
    hh_settings.depth = HH_MAX_DEPTH;
    hh_stacks_start();
    started = true;
}

__attribute__((destructor)) static void report(void) {
    dprintf(2, "compared=%lu different=%lu cut=%lu\n", compared, different, cut);
}
