// Programs whose CPU time and stacks are known: stacks_workload MODE [ARGUMENT].
// Each prints "FUNCTION NANOSECONDS" for what it measured on the thread's own clock.
// `stacks_workload deny_perf|deny_proc COMMAND...` runs a command without perf events or /proc's
// links.
#include "base/clock.h"
#include "cpu_time.h"
#include "scenario.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static uint64_t used(void) {
    return hh_clock(CLOCK_THREAD_CPUTIME_ID);
}

static void burn(uint64_t time) {
    FOR_CPU_NANOSECONDS (time)
        for (volatile int i = 0; i < 20000; i++) {
        }
}

#define BURNER(name, time)                                                                         \
    static HH_NOINLINE void *name(void *barrier) {                                                 \
        if (barrier)                                                                               \
            pthread_barrier_wait(barrier);                                                         \
        pthread_setname_np(pthread_self(), #name);                                                 \
        uint64_t start = used();                                                                   \
        burn(time);                                                                                \
        printf("%s %lu\n", #name, used() - start);                                                 \
        return NULL;                                                                               \
    }

static uint64_t unit = 100 * HH_MILLISECOND;
BURNER(lighter, 2 * unit)
BURNER(heavier, 3 * unit)

static pthread_t spawn(void *(*body)(void *), void *input) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, body, input) != 0)
        abort();
    return thread;
}

static void threads(void) {
    unit = strtoul(scenario_arguments[0], NULL, 10) * HH_MILLISECOND;
    pthread_t other = spawn(lighter, NULL);
    heavier(NULL);
    pthread_join(other, NULL);
}

static HH_NOINLINE void in_kernel(void) {
    static char buffer[256 * 1024];
    int zeros = open("/dev/zero", O_RDONLY);
    uint64_t start = used();
    FOR_CPU_NANOSECONDS (3 * unit)
        for (int i = 0; i < 16; i++)
            if (read(zeros, buffer, sizeof buffer) < 0)
                abort();
    printf("in_kernel %lu\n", used() - start);
}

static void system_time(void) {
    in_kernel();
    heavier(NULL);
}

static HH_NOINLINE void descend(int levels, uint64_t time) {
    if (levels)
        descend(levels - 1, time);
    else
        burn(time);
}

static void deep(void) {
    descend((int)strtol(scenario_arguments[0], NULL, 10), unit / 2);
}

// Each half millisecond has a stack of its own, which only a true rate can find.
static void staircase(void) {
    burn(30 * HH_MILLISECOND); // the full rate begins at the thread's first tick
    for (int levels = 0; levels < 200; levels++)
        descend(levels, HH_MILLISECOND / 2);
}

static _Atomic uint64_t brief_total;

static HH_NOINLINE void *brief(void *unused) {
    burn(HH_MILLISECOND);
    brief_total += used();
    return unused;
}

static int count_lines(const char *path, const char *word) {
    char line[512];
    int count = 0;
    FILE *file = fopen(path, "r");
    while (file && fgets(line, sizeof line, file))
        count += strstr(line, word) != NULL;
    return count;
}

static void churn(void) {
    for (int i = 0; i < 500; i++)
        pthread_join(spawn(brief, NULL), NULL);
    printf("brief %lu\ntimers %d\nevents %d\n", (uint64_t)brief_total,
           count_lines("/proc/self/timers", "ID:"), count_lines("/proc/self/maps", "perf_event"));
}

// Only what libc does not see can keep the signal blocked.
static void blocked(void) {
    uint64_t all = UINT64_MAX;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof all);
    heavier(NULL);
}

static void waiting(void) {
    int interrupted = 0;
    for (int i = 0; i < 200; i++) {
        burn(HH_MILLISECOND / 4);
        interrupted += poll(NULL, 0, 1) < 0;
    }
    printf("interrupted %d\n", interrupted);
}

static HH_NOINLINE void *sleeper(void *unused) {
    uint64_t start = hh_clock(CLOCK_MONOTONIC), end = start + 3 * unit;
    struct timespec until = {(time_t)(end / HH_SECOND), (long)(end % HH_SECOND)};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR) {
    }
    printf("sleeper %lu\n", hh_clock(CLOCK_MONOTONIC) - start);
    return unused;
}

static void sleeping(void) {
    pthread_join(spawn(sleeper, NULL), NULL);
}

static void *load(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        abort();
    return library;
}

// One thread is older than the profiler, and the other starts without its knowledge.
static void load_late(void) {
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_t older = spawn(lighter, &barrier);
    load(scenario_arguments[0]);
    pthread_barrier_wait(&barrier);
    pthread_join(older, NULL);
    pthread_join(spawn(heavier, NULL), NULL);
}

static void burn_and_leak(void) {
    burn(unit / 2);
    void *volatile block = malloc(1000);
    (void)block;
}

static void plugins(void) {
    static const char *const variants[] = {"small", "large"};
    for (size_t i = 0; i < HH_COUNT(variants); i++) {
        char path[4096];
        snprintf(path, sizeof path, "%s/libstacks_plugin_%s.so", scenario_arguments[0],
                 variants[i]);
        void *library = load(path);
        ((void (*)(void (*)(void)))dlsym(library, "call_back"))(burn_and_leak);
        dlclose(library);
    }
}

// Makes one system call fail for a command, and runs it.
static void deny(unsigned number, char **argv) {
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){HH_COUNT(code), code}) == 0)
        execvp(argv[0], argv);
    abort();
}

// Fails where the kernel or a container forbids the event that fast rates need.
static void try_perf(void) {
    struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof event,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .exclude_kernel = 1,
                                    .remove_on_exec = 1};
    CHECK(syscall(SYS_perf_event_open, &event, 0, -1, -1, 0) >= 0);
}

static void deny_perf(void) {
    deny(SYS_perf_event_open, scenario_arguments);
}

static void deny_proc(void) {
    deny(SYS_readlinkat, scenario_arguments);
}

SCENARIO_MAIN(SCENARIO(threads), SCENARIO(system_time), SCENARIO(deep), SCENARIO(staircase),
              SCENARIO(churn), SCENARIO(blocked), SCENARIO(waiting), SCENARIO(sleeping),
              SCENARIO(load_late), SCENARIO(plugins), SCENARIO(try_perf), SCENARIO(deny_perf),
              SCENARIO(deny_proc))
