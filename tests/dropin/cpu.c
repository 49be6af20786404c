// A user of gperftools' profiler.h.
#include "dropin/work.h"

#include <gperftools/profiler.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

NAMED void inside(void) {
    spin(150);
}

NAMED void outside(void) {
    spin(50);
}

static void start_and_stop(void) {
    struct ProfilerState state;
    struct stat file;
    outside();
    ProfilerStop();
    ProfilerFlush();
    FACT(ProfilingIsEnabledForAllThreads());
    FACT(ProfilerStart("missing/cpu.prof"));
    FACT(ProfilerStart("cpu.prof"));
    FACT(ProfilerStart("second.prof"));
    ProfilerRegisterThread();
    ProfilerDisable();
    inside();
    ProfilerEnable();
    ProfilerGetCurrentState(&state);
    FACT(state.enabled && ProfilingIsEnabledForAllThreads());
    FACT(strcmp(state.profile_name, "cpu.prof") == 0);
    FACT(state.samples_gathered > 0);
    FACT(labs(time(NULL) - state.start_time) < 60);
    ProfilerFlush();
    FACT(stat("cpu.prof", &file) == 0 && file.st_size > 0);
    ProfilerStop();
    outside();
    ProfilerGetCurrentState(&state);
    FACT(state.enabled || state.start_time || *state.profile_name || state.samples_gathered);
}

static int is_wanted(void *wanted) {
    return *(volatile int *)wanted;
}

static void filtered(void) {
    static volatile int wanted;
    struct ProfilerOptions options = {is_wanted, (void *)&wanted};
    FACT(ProfilerStartWithOptions("cpu.prof", &options));
    outside();
    wanted = 1;
    inside();
    ProfilerStop();
    FACT(ProfilerStartWithOptions("second.prof", NULL));
}

static void *worker(void *unused) {
    prctl(PR_SET_NAME, "worker");
    inside();
    return unused;
}

// For CPUPROFILE.
static void threaded(void) {
    pthread_t thread;
    stack_t stack;
    CHECK(ProfilingIsEnabledForAllThreads() && !ProfilerStart("second.prof"));
    CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE);
    CHECK(pthread_create(&thread, NULL, worker, NULL) == 0);
    outside();
    pthread_join(thread, NULL);
}

NAMED void *sleeper(void *unused) {
    for (int64_t end = milliseconds_on(CLOCK_MONOTONIC) + 300;
         milliseconds_on(CLOCK_MONOTONIC) < end;)
        usleep(20000);
    return unused;
}

static void sleeping(void) {
    pthread_t threads[3];
    int64_t start = milliseconds_on(CLOCK_MONOTONIC);
    for (int i = 0; i < 3; i++)
        CHECK(pthread_create(&threads[i], NULL, sleeper, NULL) == 0);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    printf("%lld\n", (long long)(milliseconds_on(CLOCK_MONOTONIC) - start));
}

// The system call, since sigaction hides our handlers.
static void timer_signal(void) {
    struct {
        void *handler;
        long rest[3];
    } chosen;
    CHECK(syscall(SYS_rt_sigaction, 40, NULL, &chosen, 8) == 0);
    FACT(chosen.handler != NULL);
    inside();
}

static void *pcs[16];
static volatile int depth;

static void take_stack(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    depth = ProfilerGetStackTrace(pcs, 16, 1, context);
}

NAMED void interrupted(void) {
    kill(getpid(), SIGUSR1);
}

static void stack_of_signal(void) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = take_stack, .sa_flags = SA_SIGINFO},
              NULL);
    interrupted();
    int found = 0;
    for (int i = 0; i < depth; i++)
        found |= IS_IN(interrupted, pcs[i]);
    FACT(found);
}

SCENARIO_MAIN(SCENARIO(start_and_stop), SCENARIO(filtered), SCENARIO(threaded), SCENARIO(sleeping),
              SCENARIO(timer_signal), SCENARIO(stack_of_signal))
