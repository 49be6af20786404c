// The C allocation functions, with glibc's contract.
#include "base/memory.h"
#include "shim/malloc/cxx_runtime.h"
#include "shim/malloc/entry.h"
#include "shim/malloc/foreign.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

atomic_bool hh_malloc_calls_new_handler;

// Makes the system calls of the first allocation before the program can forbid them with seccomp.
__attribute__((constructor)) static void prepare(void) {
    hh_thread_attach();
    hh_caches_init();
}

static HH_COLD bool try_again(void) {
    if (hh_malloc_calls_new_handler && hh_call_new_handler())
        return true;
    errno = ENOMEM;
    return false;
}

HH_INLINE void *allocate(const struct hh_request *request) {
    void *block;
    while (HH_UNLIKELY(!(block = hh_allocate(request))) && try_again())
        continue;
    return block;
}

// A tail call leads here, so in a CPU profile this name stands where malloc's would.
static HH_NOINLINE void *malloc_slow_path(size_t size, size_t alignment, bool zeroed) {
    return allocate(HH_REQUEST(.size = size, .alignment = alignment, .zeroed = zeroed));
}

HH_INLINE void *allocate_plain(size_t size) {
    void *block;
    return hh_fast_allocate(size, &block) ? block : malloc_slow_path(size, 0, false);
}

HH_INLINE void *allocate_aligned(size_t alignment, size_t size) {
    void *block;
    return hh_fast_allocate_aligned(size, alignment, &block)
               ? block
               : malloc_slow_path(size, alignment, false);
}

HH_INLINE size_t saturated_product(size_t count, size_t size) {
    size_t product;
    return HH_UNLIKELY(__builtin_mul_overflow(count, size, &product)) ? SIZE_MAX : product;
}

HH_EXPORT HH_HOT void *malloc(size_t size) {
    return allocate_plain(size);
}

HH_INLINE void release(void *block, struct hh_caller caller) {
    if (HH_UNLIKELY(!hh_release(block, &caller)))
        hh_foreign_free(block);
}

HH_NOINLINE void hh_free_slowly(void *block) {
    release(block, HH_CALLER());
}

HH_EXPORT HH_HOT void free(void *block) {
    hh_free(block);
}

HH_EXPORT HH_HOT void *calloc(size_t count, size_t each) {
    size_t size = saturated_product(count, each);
    void *block;
    return hh_fast_allocate(size, &block) ? memset(block, 0, size)
                                          : malloc_slow_path(size, 0, true);
}

static HH_NOINLINE void *realloc_slow_path(void *block, size_t size) {
    if (size == 0) {
        release(block, HH_CALLER());
        return NULL;
    }
    const struct hh_request *request = HH_REQUEST(.size = size);
    if (HH_UNLIKELY(!hh_usable_size(block))) {
        size_t usable = hh_foreign_size(block);
        void *moved = allocate(request);
        if (moved) {
            memcpy(moved, block, HH_MIN(usable, size));
            hh_foreign_free(block);
        }
        return moved;
    }
    void *resized;
    while (HH_UNLIKELY(!(resized = hh_reallocate(block, request))) && try_again())
        continue;
    return resized;
}

static HH_NOINLINE void *move(void *block, void *fresh, size_t size) {
    memcpy(fresh, block, size);
    hh_free(block);
    return fresh;
}

HH_INLINE void *reallocate(void *block, size_t size) {
    if (!block)
        return allocate_plain(size);
    struct hh_cache *cache = HH_LOAD(hh_fast_cache);
    size_t usable = hh_fast_size(cache, block);
    void *fresh;
    if (hh_still_fits(usable, size)) {
        if (hh_count_down(cache, size))
            return block;
    } else if (usable && hh_fast_take(hh_class_of(hh_room_to_grow(usable, size)), size, &fresh)) {
        return move(block, fresh, HH_MIN(usable, size));
    }
    return realloc_slow_path(block, size);
}

HH_EXPORT HH_HOT void *realloc(void *block, size_t size) {
    return reallocate(block, size);
}

HH_EXPORT void *reallocarray(void *block, size_t count, size_t each) {
    return reallocate(block, saturated_product(count, each));
}

// As in glibc, an alignment that is no power of two is rounded up to one.
HH_EXPORT void *memalign(size_t alignment, size_t size) {
    if (HH_UNLIKELY(!hh_is_power_of_two(alignment))) {
        if (alignment > SIZE_MAX / 2) {
            errno = EINVAL;
            return NULL;
        }
        alignment = (size_t)2 << hh_log2(alignment | 1);
    }
    return allocate_aligned(alignment, size);
}

static HH_NOINLINE int posix_memalign_slowly(void **result, size_t alignment, size_t size) {
    void *block = allocate(HH_REQUEST(.size = size, .alignment = alignment));
    if (!block)
        return ENOMEM;
    *result = block;
    return 0;
}

HH_EXPORT int posix_memalign(void **result, size_t alignment, size_t size) {
    if (HH_UNLIKELY(alignment < sizeof(void *) || !hh_is_power_of_two(alignment)))
        return EINVAL;
    void *block;
    if (!hh_fast_allocate_aligned(size, alignment, &block))
        return posix_memalign_slowly(result, alignment, size);
    *result = block;
    return 0;
}

HH_EXPORT void *valloc(size_t size) {
    return allocate_aligned(hh_os_page_size(), size);
}

HH_EXPORT size_t malloc_usable_size(void *block) {
    size_t usable = hh_fast_size(HH_LOAD(hh_fast_cache), block);
    if (HH_UNLIKELY(!usable) && block && !(usable = hh_usable_size(block)))
        usable = hh_foreign_size(block);
    return usable;
}

HH_EXPORT void free_sized(void *block, size_t size) {
    (void)size;
    hh_free(block);
}

HH_EXPORT void free_aligned_sized(void *block, size_t alignment, size_t size) {
    (void)alignment, (void)size;
    hh_free(block);
}

HH_ALIAS(aligned_alloc, memalign);
// A page-aligned block's usable size is a whole number of pages already.
HH_ALIAS(pvalloc, valloc);
HH_ALIAS(cfree, free);
HH_ALIAS(malloc_size, malloc_usable_size);

HH_ALIAS(__libc_malloc, malloc);
HH_ALIAS(__libc_free, free);
HH_ALIAS(__libc_cfree, free);
HH_ALIAS(__libc_calloc, calloc);
HH_ALIAS(__libc_realloc, realloc);
HH_ALIAS(__libc_memalign, memalign);
HH_ALIAS(__libc_valloc, valloc);
HH_ALIAS(__libc_pvalloc, valloc);
HH_ALIAS(__posix_memalign, posix_memalign);

HH_ALIAS(tc_malloc, malloc);
HH_ALIAS(tc_free, free);
HH_ALIAS(tc_cfree, free);
HH_ALIAS(tc_calloc, calloc);
HH_ALIAS(tc_realloc, realloc);
HH_ALIAS(tc_memalign, memalign);
HH_ALIAS(tc_posix_memalign, posix_memalign);
HH_ALIAS(tc_valloc, valloc);
HH_ALIAS(tc_pvalloc, valloc);
HH_ALIAS(tc_free_sized, free_sized);
HH_ALIAS(tc_free_aligned_sized, free_aligned_sized);
HH_ALIAS(tc_malloc_size, malloc_usable_size);
