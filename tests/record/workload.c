// Does the steps on its command line, each `NAME AMOUNT`. Times are milliseconds of CPU.
#include "cpu_time.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

static volatile uint64_t sink;

// A macro, so that the time is the caller's own.
#define BURN(amount)                                                                               \
    FOR_CPU_MILLISECONDS (amount)                                                                  \
        for (int i = 0; i < 100000; i++)                                                           \
    sink += __LINE__

KEPT void heavy(long amount) {
    BURN(amount);
}

KEPT void light(long amount) {
    BURN(amount);
}

KEPT void middle(long amount) {
    light(amount);
}

KEPT void split(long amount) {
    heavy(amount * 3 / 4);
    middle(amount / 4);
}

KEPT void *in_thread(void *amount) {
    prctl(PR_SET_NAME, "side thread");
    light((long)amount);
    return NULL;
}

static void thread(long amount) {
    pthread_t id;
    pthread_create(&id, NULL, in_thread, (void *)amount);
    pthread_join(id, NULL);
}

KEPT void child(long amount) {
    if (fork() == 0) {
        prctl(PR_SET_NAME, "tmux: kid 2");
        heavy(amount);
        _exit(0);
    }
    wait(NULL);
}

KEPT void touch(long pages) {
    long size = getpagesize();
    volatile char *memory =
        mmap(NULL, pages * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, pages * size, MADV_NOHUGEPAGE);
    for (long i = 0; i < pages; i++)
        memory[i * size] = 1;
    munmap((void *)memory, pages * size);
}

KEPT void nap(long times) {
    while (times--)
        usleep(500);
}

// Each level takes a little over 256 bytes of stack.
KEPT void descend(long levels) {
    volatile char padding[256];
    padding[0] = 0;
    if (levels)
        descend(levels - 1);
    else
        heavy(40);
    sink += padding[0];
}

KEPT void in_handler(__attribute__((unused)) int number) {
    heavy(40);
}

KEPT void signalled(long times) {
    signal(SIGUSR1, in_handler);
    while (times--)
        raise(SIGUSR1);
}

// Spends its time in prologues, epilogues, the PLT, libc and the vDSO.
KEPT void calls(long amount) {
    FOR_CPU_MILLISECONDS (amount)
        for (int i = 0; i < 1000; i++) {
            char text[32];
            struct timespec now;
            clock_gettime(CLOCK_MONOTONIC, &now);
            sink += snprintf(text, sizeof text, "%ld", now.tv_nsec) + strtol(text, NULL, 10);
        }
}

KEPT void in_kernel(long amount) {
    static char buffer[1 << 20];
    int zero = open("/dev/zero", O_RDONLY);
    FOR_CPU_MILLISECONDS (amount)
        sink += read(zero, buffer, sizeof buffer);
}

// void generated(long spins, void (*helper)(long), long argument): with a frame pointer and no
// unwind tables, it spins and then calls the helper.
#if defined(__x86_64__)
static const uint8_t generated[] = {
    0x55, 0x48, 0x89, 0xe5,       // push %rbp; mov %rsp, %rbp
    0x48, 0xff, 0xcf, 0x75, 0xfb, // 1: dec %rdi; jnz 1b
    0x48, 0x89, 0xd7, 0xff, 0xd6, // mov %rdx, %rdi; call *%rsi
    0x5d, 0xc3,                   // pop %rbp; ret
};
#else
static const uint32_t generated[] = {
    0xa9bf7bfd, 0x910003fd, // stp x29, x30, [sp, -16]!; mov x29, sp
    0xf1000400, 0x54ffffe1, // 1: subs x0, x0, 1; b.ne 1b
    0xaa0203e0, 0xd63f0020, // mov x0, x2; blr x1
    0xa8c17bfd, 0xd65f03c0, // ldp x29, x30, [sp], 16; ret
};
#endif

static void nothing(long amount) {
    (void)amount;
}

// Every call reuses one address, which is printed. The map's line is written before or after.
KEPT void run_generated(long amount, const char *before, const char *after) {
    static char *code;
    code = code
               ?: mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS,
                       -1, 0);
    memcpy(code, generated, sizeof generated);
    __builtin___clear_cache(code, code + sizeof generated);
    printf("%d %p\n", getpid(), (void *)code);

    char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    int map = before || after ? open(path, O_WRONLY | O_CREAT | O_APPEND, 0600) : -1;
    if (before)
        dprintf(map, "%lx %zx %s\n", (uintptr_t)code, sizeof generated, before);
    void (*function)(long, void (*)(long), long) = (void (*)(long, void (*)(long), long))code;
    FOR_CPU_MILLISECONDS (amount / 2)
        function(200000, nothing, 0);
    function(1, middle, amount / 2);
    if (after)
        dprintf(map, "%p %#zx %s\n", (void *)code, sizeof generated, after);
}

static void jit(long amount) {
    run_generated(amount, "JS:^first version.js:1", NULL);
}

static void jit_again(long amount) {
    run_generated(amount, "JS:*second version.js:1", NULL);
}

static void jit_named_late(long amount) {
    run_generated(amount, NULL, "named late");
}

static void jit_unnamed(long amount) {
    run_generated(amount, NULL, NULL);
}

// Says that it has got here, and goes on after a line or the end of standard input.
static void pause_here(long mark) {
    printf("%ld\n", mark);
    getchar();
}

static void leave(long status) {
    exit((int)status);
}

static const struct {
    const char *name;
    void (*run)(long);
} steps[] = {
    {"split", split},
    {"thread", thread},
    {"child", child},
    {"touch", touch},
    {"nap", nap},
    {"descend", descend},
    {"signalled", signalled},
    {"calls", calls},
    {"kernel", in_kernel},
    {"jit", jit},
    {"jit-again", jit_again},
    {"jit-named-late", jit_named_late},
    {"jit-unnamed", jit_unnamed},
    {"pause", pause_here},
    {"exit", leave},
};

int main(int count, char **words) {
    setlinebuf(stdout);
    for (int word = 1; word + 1 < count; word += 2)
        for (size_t i = 0; i < sizeof steps / sizeof *steps; i++)
            if (!strcmp(words[word], steps[i].name))
                steps[i].run(strtol(words[word + 1], NULL, 10));
    return 0;
}
