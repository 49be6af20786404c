// Files and descriptors. Signal-safe; errno is kept, and a failure is a negated error number.
#pragma once

#include "base/syscall.h"

#include <fcntl.h>
#include <sys/stat.h>

HH_INLINE int hh_open(const char *path, int flags, mode_t mode) {
    return (int)HH_SYSCALL(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NOCTTY, mode);
}

HH_INLINE int hh_close(int descriptor) {
    return (int)HH_SYSCALL(SYS_close, descriptor);
}

HH_INLINE int hh_stat(const char *path, struct stat *status) {
    return (int)HH_SYSCALL(SYS_newfstatat, AT_FDCWD, path, status, 0);
}

HH_INLINE int hh_lstat(const char *path, struct stat *status) {
    return (int)HH_SYSCALL(SYS_newfstatat, AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

HH_INLINE int hh_fstat(int descriptor, struct stat *status) {
    return (int)HH_SYSCALL(SYS_newfstatat, descriptor, "", status, AT_EMPTY_PATH);
}

HH_INLINE int hh_rename(const char *from, const char *to) {
    return (int)HH_SYSCALL(SYS_renameat, AT_FDCWD, from, AT_FDCWD, to);
}

HH_INLINE int hh_unlink(const char *path) {
    return (int)HH_SYSCALL(SYS_unlinkat, AT_FDCWD, path, 0);
}

HH_INLINE bool hh_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

// Writes all, or gives up when a reader takes nothing for `patience` nanoseconds. Call it with
// signals blocked: it takes back the SIGPIPE or SIGXFSZ that it causes.
int hh_write_all(int descriptor, const char *bytes, size_t size, uint64_t patience);

const char *hh_error_text(int negated_error);
