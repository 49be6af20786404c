// A server with a known answer. It reads commands from standard input, and answers each with a
// line.
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEEP_FRAME __attribute__((noinline))

enum { BLOCK_SIZE = 1000, MAX_BLOCKS = 1 << 16 };

static void *blocks[MAX_BLOCKS];
static long block_count;
static atomic_bool spinning;
static pthread_t spinner;

KEEP_FRAME static void *hoard(void) {
    return memset(malloc(BLOCK_SIZE), 1, BLOCK_SIZE);
}

KEEP_FRAME static void churn(void) {
    free(malloc(BLOCK_SIZE));
}

KEEP_FRAME static void *branch_right(long path, int depth);

KEEP_FRAME static void *branch_left(long path, int depth) {
    return depth ? (path & 1 ? branch_right : branch_left)(path >> 1, depth - 1) : malloc(1);
}

KEEP_FRAME static void *branch_right(long path, int depth) {
    return depth ? (path & 1 ? branch_right : branch_left)(path >> 1, depth - 1) : malloc(2);
}

KEEP_FRAME static void burn(void) {
    while (atomic_load_explicit(&spinning, memory_order_relaxed)) {
    }
}

// As in many servers, the worker takes no signals.
static void *spin(void *unused) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    burn();
    return unused;
}

// The child takes the commands until it is told to quit.
static long fork_and_wait(void) {
    pid_t child = fork();
    if (child == 0)
        return getpid();
    waitpid(child, NULL, 0);
    return 0;
}

static long obey(const char *word, long number, char **arguments) {
    if (strcmp(word, "hoard") == 0) {
        while (number-- > 0 && block_count < MAX_BLOCKS)
            blocks[block_count++] = hoard();
    } else if (strcmp(word, "churn") == 0) {
        while (number-- > 0)
            churn();
    } else if (strcmp(word, "free") == 0) {
        while (block_count > 0)
            free(blocks[--block_count]);
    } else if (strcmp(word, "branch") == 0) {
        for (long path = 0; path < 1L << number; path++)
            branch_left(path, (int)number);
    } else if (strcmp(word, "spin") == 0) {
        spinning = true;
        return pthread_create(&spinner, NULL, spin, NULL);
    } else if (strcmp(word, "fork") == 0) {
        return fork_and_wait();
    } else if (strcmp(word, "close") == 0) {
        closefrom(STDERR_FILENO);
    } else if (strcmp(word, "open") == 0) {
        return open("/dev/null", O_RDONLY);
    } else if (strcmp(word, "setuid") == 0) {
        return setuid((uid_t)number);
    } else if (strcmp(word, "exec") == 0) {
        return execv(arguments[0], arguments);
    } else if (strcmp(word, "leave") == 0) {
        pthread_exit(NULL);
    } else {
        exit((int)number);
    }
    return 0;
}

int main(int count, char **arguments) {
    (void)count;
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("%d\n", getpid());
    for (char line[64]; fgets(line, sizeof line, stdin);) {
        char *rest = line;
        const char *word = strsep(&rest, " \n");
        printf("%ld\n", obey(word, rest ? strtol(rest, NULL, 10) : 0, arguments));
    }
    return 0;
}
