#include "shim/malloc/foreign.h"

#include "alloc/misuse.h"
#include "alloc/region.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/lib-names.h>
#include <malloc.h>

static void (*_Atomic glibc_free)(void *);
static size_t (*_Atomic glibc_usable_size)(void *);

static bool glibc_has_a_heap(void) {
    if (glibc_free)
        return true;
    void *libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
    struct mallinfo2 (*statistics)(void) = libc ? dlsym(libc, "mallinfo2") : NULL;
    if (!statistics || statistics().arena + statistics().hblks == 0)
        return false;
    glibc_usable_size = dlsym(libc, "malloc_usable_size");
    glibc_free = dlsym(libc, "free");
    return true;
}

static void check(const void *block) {
    int saved = errno;
    if (hh_regions_contain(block) || !glibc_has_a_heap())
        hh_invalid_pointer(block);
    errno = saved;
}

void hh_foreign_free(void *block) {
    check(block);
    glibc_free(block);
}

size_t hh_foreign_size(void *block) {
    check(block);
    return glibc_usable_size(block);
}
