// The functions that our wrappers hide: libc's, or those of a library that wraps them too.
#pragma once

#include "base/compiler.h"

#include <pthread.h>
#include <signal.h>

struct hh_libc {
    int (*sigaction)(int, const struct sigaction *, struct sigaction *);
    int (*pthread_sigmask)(int, const sigset_t *, sigset_t *);
    int (*pthread_create)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
    int (*execve)(const char *, char *const[], char *const[]);
    int (*execvpe)(const char *, char *const[], char *const[]);
    int (*dlclose)(void *);
    // NULL in a fully static program:
    void (*_exit)(int);
    int (*__register_atfork)(void (*)(void), void (*)(void), void (*)(void), void *);
    int (*pthread_setname_np)(pthread_t, const char *);
    int (*sigtimedwait)(const sigset_t *, siginfo_t *, const struct timespec *);
    int (*daemon)(int, int);
    void *(*mmap)(void *, size_t, int, int, int, off_t);
    int (*munmap)(void *, size_t);
    void *(*mremap)(void *, size_t, size_t, int, ...);
};

// Signal-safe after the first call, which start-up makes.
const struct hh_libc *hh_libc(void);
