// The collector library, through its public header alone.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <hotheap/collector.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ENOUGH = 20 };

struct run {
    struct hotheap_collector *collector;
    pid_t wanted, unwanted;
    uint64_t samples, in_spin, last_time;
    const struct hotheap_frame *caller;
};

static __attribute__((noinline)) void spin(void) {
    for (volatile uint64_t turns = 1; turns; turns++)
        continue;
}

static __attribute__((noinline)) pid_t start_spinning(void) {
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        spin();
    }
    return pid;
}

static bool is_wanted(pid_t pid, void *context) {
    return pid == ((struct run *)context)->wanted;
}

static void on_sample(const struct hotheap_sample *sample, void *context) {
    struct run *run = context;
    assert_int_equal(sample->pid, run->wanted);
    assert_int_equal(sample->weight, 500000);
    assert_true(sample->time_ns >= run->last_time);
    run->last_time = sample->time_ns;
    run->samples++;
    if (strcmp(sample->frames[0]->name, "spin") != 0)
        return;
    assert_false(sample->cut);
    run->caller = run->caller ?: sample->frames[1];
    assert_ptr_equal(sample->frames[1], run->caller);
    if (++run->in_spin == ENOUGH)
        hotheap_collector_stop(run->collector);
}

static void end(pid_t pid) {
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
}

static void a_filter_alone_chooses_among_all_processes(__attribute__((unused)) void **state) {
    struct run run = {0};
    struct hotheap_collector_settings settings = hotheap_collector_defaults();
    settings.filter = is_wanted;
    settings.filter_context = &run;
    settings.frequency = 2000;
    settings.scan_interval_ms = 5;
    settings.wakeup_count = 1;
    char *error = NULL;
    run.collector = hotheap_collector_open(&settings, &error);
    if (error && (strstr(error, "perf_event_paranoid") || strstr(error, "seccomp"))) {
        print_message("%s\n", error);
        skip();
    }
    assert_non_null(run.collector);
    assert_int_equal(hotheap_collector_collect(run.collector, 0.001, on_sample, &run),
                     HOTHEAP_COLLECTOR_TIME_UP);

    run.wanted = start_spinning();
    run.unwanted = start_spinning();
    assert_int_equal(hotheap_collector_collect(run.collector, -1, on_sample, &run),
                     HOTHEAP_COLLECTOR_STOPPED);
    end(run.wanted);
    end(run.unwanted);

    assert_string_equal(run.caller->name, "start_spinning");
    assert_non_null(strstr(run.caller->lines[0].file, "collector_test.c"));
    assert_true(run.caller->module->is_program);
    struct hotheap_collector_counts counts = hotheap_collector_get_counts(run.collector);
    assert_int_equal(counts.samples, run.samples);
    assert_int_equal(counts.processes, 1);
    hotheap_collector_close(run.collector);
}

static void no_target_is_an_error(__attribute__((unused)) void **state) {
    struct hotheap_collector_settings settings = hotheap_collector_defaults();
    char *error = NULL;
    assert_null(hotheap_collector_open(&settings, &error));
    assert_non_null(strstr(error, "nothing to sample"));
    free(error);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_filter_alone_chooses_among_all_processes),
        cmocka_unit_test(no_target_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
