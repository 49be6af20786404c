// Work with a known profile, and the ways in which threads and processes begin and end.
#include "actor.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

static void *volatile kept;

// No amount of CPU time makes a sample certain on a loaded machine. But each leaves a frame at the
// top of the alternate signal stack, which the system call does not hide.
static void spin_until_sampled(void) {
    const char *profile = getenv("CPUPROFILE");
    stack_t stack = {.ss_flags = SS_DISABLE};
    bool can_tell = syscall(SYS_sigaltstack, NULL, &stack) == 0;
    if (!profile || !*profile || (can_tell && (stack.ss_flags & SS_DISABLE)))
        return;
    static const char clean[256];
    char *top = can_tell ? (char *)stack.ss_sp + stack.ss_size - sizeof clean : NULL;
    for (int spent = 0, samples = -1; spent < 200 && samples < 4; spent++) {
        if (top && (samples < 0 || memcmp(top, clean, sizeof clean) != 0)) {
            memset(top, 0, sizeof clean);
            samples++;
        }
        spin(1);
    }
}

static void first_work(void) {
    kept = malloc(1000);
    spin_until_sampled();
}

static void second_work(void) {
    kept = malloc(2000);
    spin_until_sampled();
}

static void spin_step(void) {
    spin(take_number());
}

static void hold(void) {
    for (long mebibytes = take_number(); mebibytes > 0; mebibytes--)
        kept = malloc(1 << 20);
}

static void churn(void) {
    for (long mebibytes = take_number(); mebibytes > 0; mebibytes--)
        free(malloc(1 << 20));
}

static void say_step(void) {
    say(take_word());
}

static void say_pid(void) {
    say_number("pid", getpid());
}

static void pause_step(void) {
    pause_for(take_number());
}

// Until the test writes a line or closes the pipe.
static void wait_for_test(void) {
    say("waiting");
    char byte;
    REQUIRE(read(STDIN_FILENO, &byte, 1) >= 0);
}

static void await_file(void) {
    for (const char *path = take_word(); access(path, F_OK) != 0;)
        pause_for(1);
}

static void spin_until_file(void) {
    for (const char *path = take_word(); access(path, F_OK) != 0;) {
        spin(2);
        pause_for(50);
    }
}

static void repeat(void) {
    long times = take_number();
    for (char **block = take_block(); times > 0; times--)
        run_steps(block);
}

static void *run_block(void *block) {
    run_steps(block);
    return block;
}

static void thread_step(void) {
    pthread_t thread;
    void *block = take_block(), *result = NULL;
    REQUIRE(pthread_create(&thread, NULL, run_block, block) == 0);
    REQUIRE(pthread_join(thread, &result) == 0 && result == block);
}

static void background(void) {
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, run_block, take_block()) == 0);
    pthread_detach(thread);
}

static int run_c11_block(void *block) {
    run_steps(block);
    return -7;
}

static void c11_thread(void) {
    thrd_t thread;
    int result = 0;
    REQUIRE(thrd_create(&thread, run_c11_block, take_block()) == thrd_success);
    REQUIRE(thrd_join(thread, &result) == thrd_success && result == -7);
}

static int status_of(pid_t child) {
    int status = -1;
    REQUIRE(child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child);
    return status;
}

static void await_child(pid_t child) {
    REQUIRE(status_of(child) == 0);
}

static pid_t fork_block(void) {
    char **block = take_block();
    pid_t child = fork();
    if (child == 0) {
        run_steps(block);
        exit(0);
    }
    return child;
}

static void fork_step(void) {
    await_child(fork_block());
}

static void fork_and_tell(void) {
    say_number("status", status_of(fork_block()));
}

// The child does what CPython's and dash's do.
static void vfork_step(void) {
    const char *path = take_word();
    pid_t child = vfork();
    if (child == 0) {
        for (int number = 1; number < NSIG; number++)
            signal(number, SIG_DFL);
        execl(path, path, NULL);
        _exit(0);
    }
    await_child(child);
}

static void spawn(void) {
    pid_t child;
    char *argv[] = {"true", NULL};
    REQUIRE(posix_spawnp(&child, "true", NULL, NULL, argv, environ) == 0);
    await_child(child);
    REQUIRE(system("true") == 0);
    REQUIRE(pclose(popen("true", "r")) == 0);
}

static void daemon_step(void) {
    REQUIRE(daemon(0, 1) == 0);
}

// exec FUNCTION PATH passes on the rest of the script; the list forms pass one word of it.
static void exec_step(void) {
    const char *function = take_word();
    char **argv = script;
    const char *path = take_word();
    if (strcmp(function, "execve") == 0)
        execve(path, argv, environ);
    else if (strcmp(function, "execv") == 0)
        execv(path, argv);
    else if (strcmp(function, "execvp") == 0)
        execvp(path, argv);
    else if (strcmp(function, "execvpe") == 0)
        execvpe(path, argv, environ);
    else if (strcmp(function, "execveat") == 0)
        execveat(AT_FDCWD, path, argv, environ, 0);
    else if (strcmp(function, "fexecve") == 0)
        fexecve(open(path, O_RDONLY | O_CLOEXEC), argv, environ);
    else if (strcmp(function, "execl") == 0)
        execl(path, path, argv[1], NULL);
    else if (strcmp(function, "execle") == 0)
        execle(path, path, argv[1], NULL, environ);
    else if (strcmp(function, "execlp") == 0)
        execlp(path, path, argv[1], NULL);
    char line[128];
    snprintf(line, sizeof line, "exec failed: %m");
    say(line);
}

static void unset(void) {
    unsetenv(take_word());
}

static void exit_step(void) {
    exit((int)take_number());
}

static void underscore_exit(void) {
    _exit((int)take_number());
}

static void capital_exit(void) {
    _Exit((int)take_number());
}

static void quick_exit_step(void) {
    quick_exit((int)take_number());
}

static void end_thread(void) {
    pthread_exit(NULL);
}

const struct step life_steps[] = {
    {"work", first_work},
    {"more", second_work},
    {"spin", spin_step},
    {"hold", hold},
    {"churn", churn},
    {"neighbour", neighbour_keep_until_exit},
    {"say", say_step},
    {"pid", say_pid},
    {"pause", pause_step},
    {"wait", wait_for_test},
    {"await", await_file},
    {"spin-until", spin_until_file},
    {"repeat", repeat},
    {"thread", thread_step},
    {"background", background},
    {"c11-thread", c11_thread},
    {"fork", fork_step},
    {"fork-and-tell", fork_and_tell},
    {"vfork", vfork_step},
    {"spawn", spawn},
    {"daemon", daemon_step},
    {"exec", exec_step},
    {"unset", unset},
    {"exit", exit_step},
    {"_exit", underscore_exit},
    {"_Exit", capital_exit},
    {"quick_exit", quick_exit_step},
    {"pthread_exit", end_thread},
    {"abort", abort},
    {0},
};
