/* hotheap's allocator, under gperftools' names. Each tc_NAME behaves as NAME. */
#pragma once

#include <malloc.h>
#include <stddef.h>
#ifdef __cplusplus
#include <new>
#endif

/* The release whose interface this is. */
#define TC_VERSION_MAJOR 2
#define TC_VERSION_MINOR 18
#define TC_VERSION_PATCH ".1"
#define TC_VERSION_STRING "gperftools 2.18.1 (hotheap)"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Any argument may be NULL. */
const char *tc_version(int *major, int *minor, const char **patch) __THROW;

void *tc_malloc(size_t size) __THROW;
void *tc_calloc(size_t count, size_t each) __THROW;
void *tc_realloc(void *block, size_t size) __THROW;
void *tc_memalign(size_t alignment, size_t size) __THROW;
int tc_posix_memalign(void **block, size_t alignment, size_t size) __THROW;
void *tc_valloc(size_t size) __THROW;
void *tc_pvalloc(size_t size) __THROW;
void tc_free(void *block) __THROW;
void tc_cfree(void *block) __THROW;
void tc_free_sized(void *block, size_t size) __THROW;
void tc_free_aligned_sized(void *block, size_t alignment, size_t size) __THROW;
/* As malloc_usable_size. */
size_t tc_malloc_size(void *block) __THROW;

void tc_malloc_stats(void) __THROW;
int tc_mallopt(int parameter, int value) __THROW;
struct mallinfo tc_mallinfo(void) __THROW;
struct mallinfo2 tc_mallinfo2(void) __THROW;

/* Unless `mode` is 0, a failing malloc calls C++'s new-handler. Returns the mode before. */
int tc_set_new_mode(int mode) __THROW;
int tc_query_new_mode(void) __THROW;
void *tc_malloc_skip_new_handler(size_t size) __THROW;

#ifdef __cplusplus
void *tc_new(size_t);
void *tc_newarray(size_t);
void *tc_new_nothrow(size_t, const std::nothrow_t &) __THROW;
void *tc_newarray_nothrow(size_t, const std::nothrow_t &) __THROW;
void tc_delete(void *) __THROW;
void tc_deletearray(void *) __THROW;
void tc_delete_sized(void *, size_t) __THROW;
void tc_deletearray_sized(void *, size_t) __THROW;
void tc_delete_nothrow(void *, const std::nothrow_t &) __THROW;
void tc_deletearray_nothrow(void *, const std::nothrow_t &) __THROW;
#endif

#ifdef __cpp_aligned_new
void *tc_new_aligned(size_t, std::align_val_t);
void *tc_newarray_aligned(size_t, std::align_val_t);
void *tc_new_aligned_nothrow(size_t, std::align_val_t, const std::nothrow_t &) __THROW;
void *tc_newarray_aligned_nothrow(size_t, std::align_val_t, const std::nothrow_t &) __THROW;
void tc_delete_aligned(void *, std::align_val_t) __THROW;
void tc_deletearray_aligned(void *, std::align_val_t) __THROW;
void tc_delete_sized_aligned(void *, size_t, std::align_val_t) __THROW;
void tc_deletearray_sized_aligned(void *, size_t, std::align_val_t) __THROW;
void tc_delete_aligned_nothrow(void *, std::align_val_t, const std::nothrow_t &) __THROW;
void tc_deletearray_aligned_nothrow(void *, std::align_val_t, const std::nothrow_t &) __THROW;
#endif

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
