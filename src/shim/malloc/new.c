// C++'s operator new and delete, under their mangled names and gperftools' C names.
//
// A program may replace just the basic forms, and the standard then has the others call them. So
// each derived form reaches its basic one by the exported name, which the program's own overrides.
#include "shim/malloc/cxx_runtime.h"
#include "shim/malloc/entry.h"

static HH_NOINLINE void *new_slowly(size_t size, size_t alignment) {
    const struct hh_request *request = HH_REQUEST(.size = size, .alignment = alignment);
    void *block;
    while (HH_UNLIKELY(!(block = hh_allocate(request)))) {
        if (!hh_call_new_handler())
            hh_throw_bad_alloc();
    }
    return block;
}

static HH_HOT void *own_new(size_t size) {
    void *block;
    return hh_fast_allocate(size, &block) ? block : new_slowly(size, 0);
}

static void *own_new_aligned(size_t size, size_t alignment) {
    void *block;
    return hh_fast_allocate_aligned(size, alignment, &block) ? block : new_slowly(size, alignment);
}

static HH_HOT void own_delete(void *block) {
    hh_free(block);
}

// Weak, so that a program that links us statically may replace them too.
#define REPLACEABLE HH_EXPORT __attribute__((weak))
#define SAME_AS(target) __attribute__((alias(#target)))

REPLACEABLE void *_Znwm(size_t size) SAME_AS(own_new);
REPLACEABLE void *_ZnwmSt11align_val_t(size_t size, size_t alignment) SAME_AS(own_new_aligned);
REPLACEABLE void _ZdlPv(void *block) SAME_AS(own_delete);

REPLACEABLE void _ZdlPvSt11align_val_t(void *block, size_t alignment) {
    (void)alignment;
    hh_free(block);
}

static void *own_new_array(size_t size) {
    return _Znwm(size);
}

static void *own_new_array_aligned(size_t size, size_t alignment) {
    return _ZnwmSt11align_val_t(size, alignment);
}

REPLACEABLE void *_Znam(size_t size) SAME_AS(own_new_array);
REPLACEABLE void *_ZnamSt11align_val_t(size_t size, size_t alignment)
    SAME_AS(own_new_array_aligned);

// The form that compilers call most, so it does without the second jump.
REPLACEABLE HH_HOT void _ZdlPvm(void *block, size_t size) {
    (void)size;
    if (HH_LIKELY(_ZdlPv == own_delete))
        hh_free(block);
    else
        _ZdlPv(block);
}

#define UNUSED __attribute__((unused))
#define FORWARD(name, parameters, call)                                                            \
    REPLACEABLE void name parameters {                                                             \
        call;                                                                                      \
    }

// clang-format off
FORWARD(_ZdlPvRKSt9nothrow_t, (void *block, UNUSED const void *tag), _ZdlPv(block))
FORWARD(_ZdaPv, (void *block), _ZdlPv(block))
FORWARD(_ZdaPvm, (void *block, UNUSED size_t size), _ZdaPv(block))
FORWARD(_ZdaPvRKSt9nothrow_t, (void *block, UNUSED const void *tag), _ZdaPv(block))
FORWARD(_ZdlPvmSt11align_val_t, (void *block, UNUSED size_t size, size_t alignment),
        _ZdlPvSt11align_val_t(block, alignment))
FORWARD(_ZdlPvSt11align_val_tRKSt9nothrow_t, (void *block, size_t alignment, UNUSED const void *tag),
        _ZdlPvSt11align_val_t(block, alignment))
FORWARD(_ZdaPvSt11align_val_t, (void *block, size_t alignment),
        _ZdlPvSt11align_val_t(block, alignment))
FORWARD(_ZdaPvmSt11align_val_t, (void *block, UNUSED size_t size, size_t alignment),
        _ZdaPvSt11align_val_t(block, alignment))
FORWARD(_ZdaPvSt11align_val_tRKSt9nothrow_t, (void *block, size_t alignment, UNUSED const void *tag),
        _ZdaPvSt11align_val_t(block, alignment))
// clang-format on

// C cannot catch what a new-handler or a replaced operator throws. The runtime's own nothrow forms
// can: they call the throwing form by its exported name, inside a try block.
static HH_COLD void *new_catching(size_t size, size_t alignment, const void *tag, bool array) {
    static const char *const names[2][2] = {
        {"_ZnwmRKSt9nothrow_t", "_ZnwmSt11align_val_tRKSt9nothrow_t"},
        {"_ZnamRKSt9nothrow_t", "_ZnamSt11align_val_tRKSt9nothrow_t"}};
    static void *_Atomic found[2][2];
    void *_Atomic *form = &found[array][alignment != 0];
    if (!*form)
        *form = hh_cxx_symbol(names[array][alignment != 0]);
    if (!*form)
        return NULL;
    return alignment ? ((void *(*)(size_t, size_t, const void *)) * form)(size, alignment, tag)
                     : ((void *(*)(size_t, const void *)) * form)(size, tag);
}

static HH_NOINLINE void *own_new_nothrow(size_t size, size_t alignment, const void *tag) {
    void *block;
    if (!hh_fast_allocate_aligned(size, HH_MAX(alignment, 1), &block))
        block = hh_allocate(HH_REQUEST(.size = size, .alignment = alignment));
    return block ? block : new_catching(size, alignment, tag, false);
}

HH_INLINE void *new_nothrow(size_t size, size_t alignment, const void *tag, bool array) {
    bool replaced = alignment ? _ZnwmSt11align_val_t != own_new_aligned ||
                                    (array && _ZnamSt11align_val_t != own_new_array_aligned)
                              : _Znwm != own_new || (array && _Znam != own_new_array);
    return replaced ? new_catching(size, alignment, tag, array)
                    : own_new_nothrow(size, alignment, tag);
}

REPLACEABLE void *_ZnwmRKSt9nothrow_t(size_t size, const void *tag) {
    return new_nothrow(size, 0, tag, false);
}

REPLACEABLE void *_ZnamRKSt9nothrow_t(size_t size, const void *tag) {
    return new_nothrow(size, 0, tag, true);
}

REPLACEABLE void *_ZnwmSt11align_val_tRKSt9nothrow_t(size_t size, size_t alignment,
                                                     const void *tag) {
    return new_nothrow(size, alignment, tag, false);
}

REPLACEABLE void *_ZnamSt11align_val_tRKSt9nothrow_t(size_t size, size_t alignment,
                                                     const void *tag) {
    return new_nothrow(size, alignment, tag, true);
}

HH_EXPORT void *tc_new_nothrow(size_t size, const void *tag) {
    return own_new_nothrow(size, 0, tag);
}

HH_EXPORT void *tc_new(size_t size) SAME_AS(own_new);
HH_EXPORT void *tc_new_aligned(size_t size, size_t alignment) SAME_AS(own_new_aligned);
HH_EXPORT void *tc_new_aligned_nothrow(size_t size, size_t alignment, const void *tag)
    SAME_AS(own_new_nothrow);
HH_EXPORT void tc_delete(void *block) SAME_AS(own_delete);

HH_ALIAS(tc_newarray, tc_new);
HH_ALIAS(tc_newarray_aligned, tc_new_aligned);
HH_ALIAS(tc_newarray_nothrow, tc_new_nothrow);
HH_ALIAS(tc_newarray_aligned_nothrow, tc_new_aligned_nothrow);

// Their further arguments are not needed.
HH_ALIAS(tc_delete_sized, tc_delete);
HH_ALIAS(tc_delete_nothrow, tc_delete);
HH_ALIAS(tc_delete_aligned, tc_delete);
HH_ALIAS(tc_delete_sized_aligned, tc_delete);
HH_ALIAS(tc_delete_aligned_nothrow, tc_delete);
HH_ALIAS(tc_deletearray, tc_delete);
HH_ALIAS(tc_deletearray_sized, tc_delete);
HH_ALIAS(tc_deletearray_nothrow, tc_delete);
HH_ALIAS(tc_deletearray_aligned, tc_delete);
HH_ALIAS(tc_deletearray_sized_aligned, tc_delete);
HH_ALIAS(tc_deletearray_aligned_nothrow, tc_delete);
