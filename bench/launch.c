// Runs one command and writes what it cost: launch REPORT [--no-huge-pages] [NAME=VALUE...] CMD...
//
// A child's peak RSS starts from that of the process that forked it, so the parent must be tiny.
// The variables are set here, after the fork, so that a preloaded library reaches only the child.

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static double seconds(struct timeval time) {
    return time.tv_sec + time.tv_usec / 1e6;
}

static _Noreturn void execute(char **words) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (strcmp(*words, "--no-huge-pages") == 0) {
        if (prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) != 0) {
            perror("PR_SET_THP_DISABLE");
            _exit(126);
        }
        words++;
    }
    for (; words[1] && strchr(*words, '='); words++)
        putenv(*words);
    execvp(*words, words);
    perror(*words);
    _exit(127);
}

int main(int argc, char **argv) {
    if (argc < 3) {
        fputs("usage: launch REPORT [--no-huge-pages] [NAME=VALUE...] COMMAND...\n", stderr);
        return 2;
    }
    setpgid(0, 0); // so that the runner can end everything that the command started
    double start = now();
    pid_t child = fork();
    if (child == 0)
        execute(argv + 2);

    int status;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) < 0) {
        perror("launch");
        return 126;
    }
    double wall = now() - start;

    FILE *report = fopen(argv[1], "w");
    if (!report) {
        perror(argv[1]);
        return 126;
    }
    fprintf(report, "%.9f %.6f %ld\n", wall, seconds(usage.ru_utime) + seconds(usage.ru_stime),
            usage.ru_maxrss * 1024);
    fclose(report);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
