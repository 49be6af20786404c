#include "unwind/readable.h"

#include "base/syscall.h"

#include <pthread.h>

// No page is smaller, so what holds for one byte of a granule holds for all.
#define GRANULE ((uintptr_t)4096)
// The kernel keeps more than this free below the main stack, so a probe that would make that stack
// grow is never made on behalf of another mapping.
#define LONGEST_STACK_STEP (64 * HH_MIB)
#define KERNEL_SIGSET_SIZE 8

extern void *__libc_stack_end;

static uintptr_t granule_of(uintptr_t address) {
    return address & ~(GRANULE - 1);
}

static bool probe_granule(uintptr_t granule) {
    // The kernel reads the mask before it refuses the operation, and the call changes nothing.
    return granule &&
           HH_SYSCALL(SYS_rt_sigprocmask, -1, granule, NULL, KERNEL_SIGSET_SIZE) == -EINVAL;
}

bool hh_probe(uintptr_t address, size_t size) {
    uintptr_t first = granule_of(address), last = granule_of(address + size - 1);
    return probe_granule(first) && (last == first || probe_granule(last));
}

void hh_readable_init(struct hh_readable *readable) {
    // glibc puts a thread's descriptor at the top of its stack, except for the main thread.
    uintptr_t top = gettid() == getpid() ? (uintptr_t)__libc_stack_end : (uintptr_t)pthread_self();
    *readable = (struct hh_readable){.stack = {granule_of(top), GRANULE}};
}

bool hh_is_first_frame(uintptr_t sp) {
    return (uintptr_t)__libc_stack_end - sp <= 4 * sizeof sp;
}

// The own stack reaches as far down as memory is readable without a gap.
static bool stack_reaches(struct hh_readable *readable, uintptr_t granule) {
    struct hh_range *stack = &readable->stack;
    if (granule <= readable->floor || stack->start - granule > LONGEST_STACK_STEP)
        return false;
    for (; stack->start > granule; stack->start -= GRANULE, stack->size += GRANULE) {
        if (!probe_granule(stack->start - GRANULE)) {
            readable->floor = stack->start - GRANULE;
            return false;
        }
    }
    return true;
}

static bool can_read_granule(struct hh_readable *readable, uintptr_t granule) {
    struct hh_range *probed = &readable->probed;
    if (hh_range_has(readable->stack, granule) || hh_range_has(*probed, granule) ||
        stack_reaches(readable, granule))
        return true;
    bool running_on_it = granule == granule_of((uintptr_t)__builtin_frame_address(0));
    if (!running_on_it && !probe_granule(granule))
        return false;
    if (granule == probed->start + probed->size)
        probed->size += GRANULE;
    else if (granule == probed->start - GRANULE)
        *probed = (struct hh_range){granule, probed->size + GRANULE};
    else
        *probed = (struct hh_range){granule, GRANULE};
    return true;
}

bool hh_can_read(struct hh_readable *readable, uintptr_t address, size_t size) {
    uintptr_t first = granule_of(address), last = granule_of(address + size - 1);
    return can_read_granule(readable, first) && (last == first || can_read_granule(readable, last));
}
