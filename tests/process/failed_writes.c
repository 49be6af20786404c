// A failed write takes back the signal that it caused, and leaves the program's own.
#include "base/file.h"
#include "base/signal_mask.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cmocka.h>

static int write_to_broken_pipe(void) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    close(ends[0]);
    int result = hh_write_all(ends[1], "x", 1, 0);
    close(ends[1]);
    return result;
}

static int write_past_limit(void) {
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    int file = memfd_create("limited", 0);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1, usual.rlim_max});
    int result = hh_write_all(file, "xy", 2, 0);
    setrlimit(RLIMIT_FSIZE, &usual);
    close(file);
    return result;
}

// Takes the next one, which must have this cause.
static void expect(int number, int code) {
    siginfo_t info;
    assert_true(hh_take_signal(HH_SIGNAL(number), &info));
    assert_int_equal(info.si_code, code);
    assert_int_equal(info.si_pid, getpid());
}

static void check(int (*attempt)(void), int error, int number, int other) {
    enum { FOR_THREAD = 1, FOR_PROCESS = 2 };
    hh_mask_signals(SIG_BLOCK, HH_SIGNAL(number) | HH_SIGNAL(other));
    for (int pending = 0; pending <= (FOR_THREAD | FOR_PROCESS); pending++) {
        kill(getpid(), other);
        if (pending & FOR_THREAD)
            pthread_sigqueue(pthread_self(), number, (union sigval){0});
        if (pending & FOR_PROCESS)
            kill(getpid(), number);
        assert_int_equal(attempt(), -error);
        if (pending & FOR_THREAD)
            expect(number, SI_QUEUE);
        if (pending & FOR_PROCESS)
            expect(number, SI_USER);
        expect(other, SI_USER);
        assert_false(hh_take_signal(HH_SIGNAL(number) | HH_SIGNAL(other), NULL));
    }
}

static void broken_pipe(void **state) {
    (void)state;
    check(write_to_broken_pipe, EPIPE, SIGPIPE, SIGXFSZ);
}

static void file_size_limit(void **state) {
    (void)state;
    check(write_past_limit, EFBIG, SIGXFSZ, SIGPIPE);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(broken_pipe),
                                       cmocka_unit_test(file_size_limit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
