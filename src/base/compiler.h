#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HH_EXPORT __attribute__((visibility("default")))
// On the declaration of shared data, so that other files reach it without the GOT.
#define HH_HIDDEN __attribute__((visibility("hidden")))
#define HH_INLINE static inline __attribute__((always_inline))
#define HH_NOINLINE __attribute__((noinline))
#define HH_COLD __attribute__((noinline, cold))
#define HH_PRINTF(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))
// Any other model may enter the loader, which calls malloc.
#define HH_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

#define HH_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define HH_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define HH_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define HH_MIN(a, b) ((a) < (b) ? (a) : (b))
#define HH_MAX(a, b) ((a) > (b) ? (a) : (b))

#define HH_KIB ((size_t)1 << 10)
#define HH_MIB ((size_t)1 << 20)
#define HH_CACHE_LINE 64

// Relaxed accesses, for values that order nothing else.
#define HH_LOAD(object) atomic_load_explicit(&(object), memory_order_relaxed)
#define HH_STORE(object, value) atomic_store_explicit(&(object), value, memory_order_relaxed)
#define HH_ADD(object, value) atomic_fetch_add_explicit(&(object), value, memory_order_relaxed)
// For a value that others read but that has one writer at a time.
#define HH_ADD_ALONE(object, value) HH_STORE(object, HH_LOAD(object) + (value))

// `alignment` is a power of two.
HH_INLINE uintptr_t hh_align_up(uintptr_t value, uintptr_t alignment) {
    return (value + alignment - 1) & ~(alignment - 1);
}

// Rounds down; `value` is not 0.
HH_INLINE unsigned hh_log2(uint64_t value) {
    return 63 ^ (unsigned)__builtin_clzll(value);
}

// Where a stack walk starts: the registers of a function's caller, as they will be on return.
struct hh_caller {
    uintptr_t pc, sp, fp;
};

// On aarch64, clang's dwarf_cfa is the frame pointer.
#if defined(__clang__) && defined(__aarch64__)
#define HH_ENTRY_SP() __builtin_sponentry()
#else
#define HH_ENTRY_SP() __builtin_dwarf_cfa()
#endif

// In words, from where the frame pointer points to where the caller's is saved.
#ifdef __riscv
#define HH_SAVED_FP_INDEX (-2)
#else
#define HH_SAVED_FP_INDEX 0
#endif

// The caller of the function in which this is written. Gives that function a frame pointer.
#define HH_CALLER()                                                                                \
    ((struct hh_caller){(uintptr_t)__builtin_return_address(0), (uintptr_t)HH_ENTRY_SP(),          \
                        ((uintptr_t *)__builtin_frame_address(0))[HH_SAVED_FP_INDEX]})
