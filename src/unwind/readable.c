#include "unwind/readable.h"

#include "base/syscall.h"

#include <pthread.h>

// No page is smaller, so what holds for one byte of a granule holds for all.
#define GRANULE ((uintptr_t)4096)
// The kernel keeps more than this free below the main stack, so a probe that would make that stack
// grow is never made on behalf of another mapping.
#define LONGEST_STACK_STEP (64 * HH_MIB)
#define KERNEL_SIGSET_SIZE 8
#define DESCRIPTOR_SEARCH 2048

extern void *__libc_stack_end;

// A child's first thread may be a copy of any of its parent's, so its id does not tell.
static _Atomic pthread_t main_thread;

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

// pthread_getattr_np locks and allocates, so the two words that hold the start and size of the
// stack are recognised in the thread's descriptor. The result only limits probing; 0 is no limit.
static uintptr_t bottom_of_stack(uintptr_t descriptor) {
    if (!hh_probe(descriptor, DESCRIPTOR_SEARCH))
        return 0;
    for (size_t at = 0; at + sizeof(struct hh_range) <= DESCRIPTOR_SEARCH;
         at += sizeof(uintptr_t)) {
        struct hh_range stack;
        memcpy(&stack, (const char *)descriptor + at, sizeof stack);
        // A pointer in the place of the size would be larger than that.
        if (stack.start + GRANULE <= descriptor && hh_range_has(stack, descriptor) &&
            stack.size < descriptor / 2)
            return stack.start;
    }
    return 0;
}

void hh_readable_start(void) {
    pthread_t unknown = 0;
    if (!HH_LOAD(main_thread) && gettid() == getpid())
        atomic_compare_exchange_strong(&main_thread, &unknown, pthread_self());
}

void hh_readable_init(struct hh_readable *readable) {
    pthread_t self = pthread_self(), known_main = HH_LOAD(main_thread);
    // glibc puts a thread's descriptor at the top of its stack, except for the main thread.
    if (known_main ? self == known_main : gettid() == getpid())
        *readable =
            (struct hh_readable){.stack = {granule_of((uintptr_t)__libc_stack_end), GRANULE}};
    else
        *readable = (struct hh_readable){.stack = {granule_of(self), GRANULE},
                                         .bottom = granule_of(bottom_of_stack(self))};
}

bool hh_is_first_frame(uintptr_t sp) {
    return (uintptr_t)__libc_stack_end - sp <= 4 * sizeof sp;
}

// The own stack reaches as far down as memory is readable without a gap.
static bool stack_reaches(struct hh_readable *readable, uintptr_t granule) {
    struct hh_range *stack = &readable->stack;
    if (granule < readable->bottom || granule >= stack->start ||
        stack->start - granule > LONGEST_STACK_STEP)
        return false;
    for (; stack->start > granule; stack->start -= GRANULE, stack->size += GRANULE) {
        if (!probe_granule(stack->start - GRANULE)) {
            readable->bottom = stack->start;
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
