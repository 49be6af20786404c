// System calls that leave errno alone, are no cancellation points and cannot be interposed.
#pragma once

#include "base/compiler.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

// Newer architectures have only the second, whose further argument is flags.
#ifndef SYS_renameat
#define SYS_renameat SYS_renameat2
#endif

// Returns the result, or the negated error number. Takes up to six arguments after the name.
#define HH_SYSCALL(...) HH_SYSCALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define HH_SYSCALL_PADDED(number, a, b, c, d, e, f, ...)                                           \
    hh_syscall(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

long hh_syscall(long number, long a, long b, long c, long d, long e, long f);

HH_INLINE bool hh_syscall_failed(long result) {
    return (unsigned long)result > -4096UL;
}
