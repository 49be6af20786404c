// The calls of gperftools' tcmalloc.h and nallocx.h that are not other names for libc's or C++'s.
#include "shim/malloc/entry.h"

#include <errno.h>
#include <hotheap/compat/gperftools/nallocx.h>
#include <hotheap/compat/gperftools/tcmalloc.h>

#define ALIGNMENT_FLAGS 0x3f

const char *tc_version(int *major, int *minor, const char **patch) {
    if (major)
        *major = TC_VERSION_MAJOR;
    if (minor)
        *minor = TC_VERSION_MINOR;
    if (patch)
        *patch = TC_VERSION_PATCH;
    return TC_VERSION_STRING;
}

int tc_set_new_mode(int mode) {
    return atomic_exchange(&hh_malloc_calls_new_handler, mode != 0);
}

int tc_query_new_mode(void) {
    return hh_malloc_calls_new_handler;
}

void *tc_malloc_skip_new_handler(size_t size) {
    void *block;
    if (!hh_fast_allocate(size, &block) && !(block = hh_allocate(HH_REQUEST(.size = size))))
        errno = ENOMEM;
    return block;
}

size_t nallocx(size_t size, int flags) {
    return size > PTRDIFF_MAX ? 0
                              : hh_usable_size_for(size, (size_t)1 << (flags & ALIGNMENT_FLAGS));
}

HH_ALIAS(tc_nallocx, nallocx);
