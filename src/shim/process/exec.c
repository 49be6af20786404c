// libc's exec functions call one another directly, so each needs a wrapper.
#include "base/syscall.h"
#include "control/libc.h"
#include "control/profilers.h"
#include "profile/writer.h"
#include "shim/process/wrapper.h"

#include <fcntl.h>
#include <stdarg.h>

typedef int exec_function(const char *, char *const[], char *const[]);

// Shells try each directory of PATH in turn, and a miss is not worth a dump.
static bool is_missing(const char *path) {
    long result = HH_SYSCALL(SYS_faccessat, AT_FDCWD, path, F_OK);
    return result == -ENOENT || result == -ENOTDIR;
}

static int failed(struct hh_environment environment, int error) {
    hh_profilers_after_failed_exec(environment);
    errno = error;
    return -1;
}

static int exec_with(exec_function *exec, const char *file, char *const argv[],
                     char *const envp[]) {
    struct hh_environment environment = hh_profilers_before_exec(envp);
    exec(file, argv, environment.entries);
    return failed(environment, errno);
}

HH_WRAPPER int execve(const char *path, char *const argv[], char *const envp[]) {
    if (hh_writer_is_ours() && is_missing(path))
        return hh_libc()->execve(path, argv, envp);
    return exec_with(hh_libc()->execve, path, argv, envp);
}

HH_WRAPPER int execvpe(const char *file, char *const argv[], char *const envp[]) {
    return exec_with(hh_libc()->execvpe, file, argv, envp);
}

HH_WRAPPER int execveat(int directory, const char *path, char *const argv[], char *const envp[],
                        int flags) {
    struct hh_environment environment = hh_profilers_before_exec(envp);
    long result = HH_SYSCALL(SYS_execveat, directory, path, argv, environment.entries, flags);
    return failed(environment, (int)-result);
}

HH_WRAPPER int fexecve(int descriptor, char *const argv[], char *const envp[]) {
    if (descriptor >= 0)
        return execveat(descriptor, "", argv, envp, AT_EMPTY_PATH);
    errno = EINVAL;
    return -1;
}

HH_WRAPPER int execv(const char *path, char *const argv[]) {
    return execve(path, argv, environ);
}

HH_WRAPPER int execvp(const char *file, char *const argv[]) {
    return execvpe(file, argv, environ);
}

static int exec_list(exec_function *exec, const char *file, const char *first, va_list rest,
                     bool environment_follows) {
    va_list counting;
    va_copy(counting, rest);
    size_t count = 0;
    for (const char *word = first; word; word = va_arg(counting, const char *))
        count++;
    va_end(counting);
    char *argv[count + 1];
    argv[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        argv[i] = va_arg(rest, char *);
    return exec(file, argv, environment_follows ? va_arg(rest, char **) : environ);
}

#define LIST_WRAPPER(name, exec, environment_follows)                                              \
    HH_WRAPPER int name(const char *file, const char *first, ...) {                                \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int result = exec_list(exec, file, first, rest, environment_follows);                      \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

LIST_WRAPPER(execl, execve, false)
LIST_WRAPPER(execle, execve, true)
LIST_WRAPPER(execlp, execvpe, false)
