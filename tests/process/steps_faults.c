// What a program can do to the ground under the profiler.
#include "actor.h"

#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOAD_NUMBER BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define ON_CALL(number, action) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1), RETURN(action)

static void install_filter(struct sock_filter *filter, size_t size) {
    struct sock_fprog program = {(unsigned short)(size / sizeof *filter), filter};
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}

// deny CALL ERRNO. `write` is denied only above standard error. An ERRNO of 0 raises SIGSYS.
static void deny(void) {
    static const struct {
        const char *name;
        unsigned number;
    } calls[] = {
        {"mmap", SYS_mmap},
        {"openat", SYS_openat},
        {"write", SYS_write},
        {"renameat", SYS_renameat},
        {"renameat2", SYS_renameat2},
        {"flock", SYS_flock},
        {"close_range", SYS_close_range},
        {"clone3", SYS_clone3},
        {"sigaltstack", SYS_sigaltstack},
        {"perf_event_open", SYS_perf_event_open},
    };
    const char *name = take_word();
    size_t call = 0;
    while (strcmp(calls[call].name, name) != 0)
        REQUIRE(++call < sizeof calls / sizeof *calls);
    unsigned number = calls[call].number, error = (unsigned)take_number();
    struct sock_filter filter[] = {
        LOAD_NUMBER,
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, number == SYS_write ? 3 : 0, 0, 1),
        RETURN(error ? SECCOMP_RET_ERRNO | error : SECCOMP_RET_TRAP),
        RETURN(SECCOMP_RET_ALLOW),
    };
    install_filter(filter, sizeof filter);
}

// Leaves what computing with glibc's malloc needs. Other calls are fatal, or fail with EPERM.
static void sandbox(void) {
    bool fatal = strcmp(take_word(), "kill") == 0;
    struct sock_filter filter[] = {
        LOAD_NUMBER,
        ON_CALL(SYS_mmap, SECCOMP_RET_ALLOW),
        ON_CALL(SYS_munmap, SECCOMP_RET_ALLOW),
        ON_CALL(SYS_mremap, SECCOMP_RET_ALLOW),
        ON_CALL(SYS_madvise, SECCOMP_RET_ALLOW),
        ON_CALL(SYS_futex, SECCOMP_RET_ALLOW),
        ON_CALL(SYS_clock_gettime, SECCOMP_RET_ALLOW),
        ON_CALL(SYS_write, SECCOMP_RET_ALLOW),
        ON_CALL(SYS_rt_sigreturn, SECCOMP_RET_ALLOW),
        ON_CALL(SYS_exit_group, SECCOMP_RET_ALLOW),
        RETURN(fatal ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ERRNO | EPERM),
    };
    install_filter(filter, sizeof filter);
}

// allow NUMBER,NUMBER,... Other calls are fatal.
static void allow(void) {
    struct sock_filter filter[2048] = {LOAD_NUMBER}, *end = filter + 1;
    for (char *at = (char *)take_word(); *at; at += *at == ',') {
        struct sock_filter rule[] = {ON_CALL((unsigned)strtoul(at, &at, 10), SECCOMP_RET_ALLOW)};
        end = mempcpy(end, rule, sizeof rule);
    }
    *end++ = (struct sock_filter)RETURN(SECCOMP_RET_KILL_PROCESS);
    install_filter(filter, (size_t)(end - filter) * sizeof *filter);
}

// As gfortran's -ffpe-trap does.
static void trap_arithmetic(void) {
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW);
}

static void limit(void) {
    const char *name = take_word();
    int resource = strcmp(name, "file-size") == 0     ? RLIMIT_FSIZE
                   : strcmp(name, "descriptors") == 0 ? RLIMIT_NOFILE
                   : strcmp(name, "timers") == 0      ? RLIMIT_SIGPENDING
                   : strcmp(name, "core") == 0        ? RLIMIT_CORE
                                                      : RLIMIT_AS;
    struct rlimit limits;
    getrlimit(resource, &limits);
    rlim_t wanted = (rlim_t)take_number();
    limits.rlim_cur = wanted < limits.rlim_max ? wanted : limits.rlim_max;
    REQUIRE(setrlimit(resource, &limits) == 0);
}

static void exhaust_memory(void) {
    for (size_t size = 1 << 20; size >= 4096; size /= 16)
        while (mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED) {
        }
    while (malloc(1000)) {
    }
}

static void change_directory(void) {
    REQUIRE(chdir(take_word()) == 0);
}

static void change_root(void) {
    REQUIRE(chroot(take_word()) == 0 && chdir("/") == 0);
}

static void become_nobody(void) {
    REQUIRE(setgid(65534) == 0 && setuid(65534) == 0);
}

// The kernel refuses this to a process with a second thread.
static void be_single_threaded(void) {
    REQUIRE(unshare(CLONE_VM) == 0);
}

static void new_pid_namespace(void) {
    REQUIRE(unshare(CLONE_NEWPID) == 0);
}

// As a daemon does: closes everything, and counts on getting the lowest numbers back.
static void reopen_all(void) {
    const char *path = take_word();
    for (int descriptor = 0; descriptor < 16; descriptor++)
        close(descriptor);
    for (int descriptor = 0; descriptor < 8; descriptor++)
        REQUIRE(open(path, O_WRONLY | O_CREAT | O_APPEND, 0644) == descriptor);
}

static void say_descriptors(void) {
    for (int descriptor = 0; descriptor < 1024; descriptor++)
        if (fcntl(descriptor, F_GETFD) >= 0)
            say_number("descriptor", descriptor);
}

const struct step fault_steps[] = {
    {"deny", deny},
    {"sandbox", sandbox},
    {"allow", allow},
    {"trap-arithmetic", trap_arithmetic},
    {"new-pid-namespace", new_pid_namespace},
    {"limit", limit},
    {"exhaust", exhaust_memory},
    {"chdir", change_directory},
    {"chroot", change_root},
    {"nobody", become_nobody},
    {"single-threaded", be_single_threaded},
    {"reopen", reopen_all},
    {"descriptors", say_descriptors},
    {0},
};
