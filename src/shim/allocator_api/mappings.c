// The program's own calls for address space, for HEAP_PROFILE_MMAP. Those inside libc, the loader
// and our allocator do not come this way.
#include "heap/mappings.h"

#include "base/memory.h"
#include "base/message.h"
#include "base/settings.h"
#include "control/libc.h"
#include "heap/heap.h"
#include "shim/process/wrapper.h"

#include <stdarg.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// A fully static program goes straight to the kernel.
#define NEXT(name, ...)                                                                            \
    (hh_libc()->name ? (long)hh_libc()->name(__VA_ARGS__) : syscall(SYS_##name, __VA_ARGS__))

void *__sbrk(intptr_t increment);

static bool profiling(void) {
    return HH_UNLIKELY(hh_settings.mmap || hh_settings.only_mmap) && hh_heap_running();
}

static bool logging(void) {
    return HH_UNLIKELY(hh_settings.mmap_log) && hh_heap_running();
}

static size_t whole_pages(size_t size) {
    return hh_align_up(size, hh_os_page_size());
}

HH_WRAPPER void *mmap(void *start, size_t size, int protection, int flags, int descriptor,
                      off_t offset) {
    void *result = (void *)NEXT(mmap, start, size, protection, flags, descriptor, offset);
    if (logging())
        hh_message(HH_INFO,
                   "mmap(start=%p, len=%zu, prot=0x%x, flags=0x%x, fd=%d, offset=0x%lx) = %p",
                   start, size, protection, flags, descriptor, offset, result);
    if (profiling() && result != MAP_FAILED)
        hh_mappings_add((uintptr_t)result, whole_pages(size), &HH_CALLER());
    return result;
}

HH_WRAPPER __typeof__(mmap) mmap64 __attribute__((alias("mmap")));

HH_WRAPPER int munmap(void *start, size_t size) {
    uint64_t ticket = profiling() ? hh_mappings_ticket() : 0;
    int result = (int)NEXT(munmap, start, size);
    if (logging())
        hh_message(HH_INFO, "munmap(start=%p, len=%zu)", start, size);
    if (profiling() && result == 0)
        hh_mappings_remove((uintptr_t)start, whole_pages(size), ticket);
    return result;
}

HH_WRAPPER void *mremap(void *start, size_t size, size_t new_size, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    void *target = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(rest, void *) : NULL;
    va_end(rest);
    uint64_t ticket = profiling() ? hh_mappings_ticket() : 0;
    void *result = (void *)NEXT(mremap, start, size, new_size, flags, target);
    if (logging())
        hh_message(HH_INFO,
                   "mremap(old_addr=%p, old_size=%zu, new_size=%zu, flags=0x%x, new_addr=%p) = %p",
                   start, size, new_size, flags, target, result);
    if (profiling() && result != MAP_FAILED) {
        if (!(flags & MREMAP_DONTUNMAP))
            hh_mappings_remove((uintptr_t)start, whole_pages(size), ticket);
        hh_mappings_add((uintptr_t)result, whole_pages(new_size), &HH_CALLER());
    }
    return result;
}

HH_WRAPPER void *sbrk(intptr_t increment) {
    uint64_t ticket = profiling() ? hh_mappings_ticket() : 0;
    void *result = __sbrk(increment);
    if (logging() && increment)
        hh_message(HH_INFO, "sbrk(inc=%ld) = %p", increment, result);
    if (profiling() && result != MAP_FAILED && increment > 0)
        hh_mappings_add((uintptr_t)result, (size_t)increment, &HH_CALLER());
    else if (profiling() && result != MAP_FAILED && increment < 0)
        hh_mappings_remove((uintptr_t)result + increment, (size_t)-increment, ticket);
    return result;
}
