#include "control/profilers.h"

#include "base/clock.h"
#include "base/lock.h"
#include "base/message.h"
#include "base/settings.h"
#include "base/text.h"
#include "control/helper.h"
#include "control/signals.h"
#include "control/switched.h"
#include "control/threads.h"
#include "heap/heap.h"
#include "profile/compress.h"
#include "profile/stack_table.h"
#include "profile/writer.h"

#include <string.h>

// A forked child that has stayed below all of these has done no work of its own.
#define IDLE_CHILD_AGE (500 * HH_MILLISECOND)
#define IDLE_CHILD_CPU_TIME (20 * HH_MILLISECOND)
#define IDLE_CHILD_BYTES (4 * HH_MIB)

// Outside the writer's lock. Held with signals blocked, so handlers may wait for it.
static struct hh_lock lock;
static bool finished;
static _Atomic bool dying;
static _Atomic unsigned execs_under_way; // with their profiles saved
static uint64_t fork_time, bytes_at_fork;

static hh_signals enter(void) {
    hh_signals before = hh_block_signals();
    hh_lock(&lock);
    return before;
}

static void leave(hh_signals before) {
    hh_unlock(&lock);
    hh_restore_signals(before);
}

// What a child writes to standard error is often read by its parent.
static bool is_talkative(void) {
    return !hh_family_is_child() || hh_settings.verbosity_set;
}

static void hush_if_child(void) {
    if (!is_talkative())
        hh_settings.verbosity = HH_INFO;
}

static bool is_idle_child(void) {
    return fork_time && !hh_series_any_written() &&
           hh_clock(CLOCK_MONOTONIC) - fork_time < IDLE_CHILD_AGE &&
           hh_clock(CLOCK_PROCESS_CPUTIME_ID) < IDLE_CHILD_CPU_TIME &&
           hh_heap_allocated_bytes() - bytes_at_fork < IDLE_CHILD_BYTES;
}

static bool stop_cpu(const char *reason) {
    if (!hh_cpu_stop(HH_CPU_MAIN))
        return false;
    if (hh_cpu_save(reason) && is_talkative())
        hh_cpu_report();
    return true;
}

static void expect_last_files(void) {
    hh_series_expect_last(HH_SERIES_HEAP);
    hh_series_expect_last(HH_SERIES_CPU);
}

// `cause` is NULL for an exit.
static void finish(const char *cause) {
    hh_switched_save();
    hh_signals before = enter();
    if (!finished) {
        expect_last_files();
        stop_cpu(cause ? cause : "exit");
        if (hh_heap_running() && cause)
            hh_heap_dump(cause);
        else if (hh_heap_running())
            hh_heap_dump_final();
        hh_series_close(HH_SERIES_HEAP);
        hh_series_close(HH_SERIES_CPU);
    }
    finished = true;
    leave(before);
}

// Not in a vfork child, nor in a sandbox's handler of SIGSYS that one of our own calls has set off.
static bool may_write(void) {
    return !hh_signals_are_held() && hh_writer_is_ours();
}

// Without us the first fatal signal would have ended the process already, so no later ending may
// overtake it.
static void give_way_to_death(void) {
    if (!dying)
        return;
    hh_signals before = hh_block_signals();
    HH_SYSCALL(SYS_nanosleep, &(struct timespec){.tv_sec = 5});
    hh_restore_signals(before);
}

void hh_profilers_finish(bool abrupt) {
    if (!may_write() || (abrupt && !dying && is_idle_child()))
        return;
    finish(NULL);
    give_way_to_death();
}

static void save(const char *reason, hh_series_progress progress[HH_SERIES_COUNT]) {
    hh_switched_save();
    hh_signals before = enter();
    if (!is_idle_child()) {
        expect_last_files();
        struct hh_cpu_state cpu = hh_cpu_state(HH_CPU_MAIN);
        if (cpu.running && cpu.samples)
            hh_cpu_save(reason);
        if (hh_heap_running())
            hh_heap_dump(reason);
    }
    for (int series = 0; series < HH_SERIES_COUNT; series++)
        progress[series] = hh_series_release(series);
    leave(before);
}

void hh_profilers_save(const char *reason) {
    if (!may_write())
        return;
    save(reason, (hh_series_progress[HH_SERIES_COUNT]){0});
    give_way_to_death();
}

static void last_words(int number, bool certain) {
    if (!may_write())
        return;
    char cause[32];
    const char *name = sigabbrev_np(number);
    hh_format(cause, sizeof cause, "%s SIG%s", certain ? "Killed by" : "Raised",
              name ? name : "RT");
    if (certain) {
        bool second = atomic_exchange(&dying, true);
        // exec would end this thread in mid-dump, and the signal with it.
        if (!execs_under_way)
            finish(cause);
        if (second)
            give_way_to_death();
    } else {
        hh_profilers_save(cause);
    }
}

struct hh_environment hh_profilers_before_exec(char *const *entries) {
    struct hh_environment environment = {entries, 0};
    if (hh_writer_is_ours()) {
        hh_series_progress progress[HH_SERIES_COUNT];
        save("exec", progress);
        environment = hh_family_hand_over(entries, progress);
        hh_cpu_pause();
        execs_under_way++;
        give_way_to_death();
    }
    hh_signals_before_exec();
    return environment;
}

void hh_profilers_after_failed_exec(struct hh_environment environment) {
    hh_signals_after_failed_exec();
    hh_environment_free(environment);
    if (hh_writer_is_ours()) {
        execs_under_way--;
        hh_cpu_resume();
    }
}

void hh_profilers_prepare(void) {
    static _Atomic bool prepared;
    hh_writer_start();
    hh_stacks_start();
    if (atomic_exchange(&prepared, true))
        return;
    hh_message_pin_stderr();
    hh_threads_give_signal_stacks();
    hh_signals_watch_death(last_words);
}

static void prepare_cpu(void) {
    hh_profilers_prepare();
    hh_signals_sample_on(hh_cpu_signal(), hh_cpu_on_signal);
}

bool hh_profilers_start_heap(const struct hh_series_name *name) {
    if (*hh_series_shown_name(HH_SERIES_HEAP) && hh_heap_running())
        return false;
    if (hh_heap_running()) // for HOTHEAP_CONTROL, without files
        hh_heap_stop();
    // These allocate, so they come first and stay out of the profile.
    hh_profilers_prepare();
    hh_settings.compress = hh_settings.compress && hh_compress_load();
    hh_helper_start();

    hh_signals before = enter();
    bool starting = !hh_heap_running() && !finished;
    if (starting) {
        hh_message(HH_PROGRESS, "Starting tracking the heap");
        hh_series_open(HH_SERIES_HEAP, name);
    }
    leave(before);
    // It takes the allocator's locks, whose holder may be waiting for ours in a handler.
    return starting && hh_heap_start(hh_settings.sample);
}

void hh_profilers_stop_heap(void) {
    hh_series_close(HH_SERIES_HEAP);
    hh_heap_stop();
}

bool hh_profilers_start_cpu(const struct hh_series_name *name, const struct hh_cpu_filter *filter) {
    prepare_cpu();
    hh_signals before = enter();
    bool started = !hh_cpu_state(HH_CPU_MAIN).running && !finished &&
                   hh_series_open(HH_SERIES_CPU, name) && hh_cpu_start(HH_CPU_MAIN, filter);
    leave(before);
    return started;
}

bool hh_profilers_stop_cpu(void) {
    hh_signals before = enter();
    bool stopped = stop_cpu("stop");
    if (stopped && hh_settings.cpu_toggle_signal)
        hh_series_advance(HH_SERIES_CPU);
    else if (stopped)
        hh_series_close(HH_SERIES_CPU);
    leave(before);
    return stopped;
}

static void obey(int number) {
    if (!hh_writer_is_ours())
        return;
    if (number == hh_settings.heap_dump_signal && hh_heap_running())
        hh_heap_dump("signal");
    if (number == hh_settings.cpu_toggle_signal) {
        hh_signals before = enter();
        if (stop_cpu("signal"))
            hh_series_advance(HH_SERIES_CPU);
        else if (!finished && *hh_series_shown_name(HH_SERIES_CPU))
            hh_cpu_start(HH_CPU_MAIN, NULL);
        leave(before);
    }
}

// Clears `number` unless it can be used.
static void listen_for(int *number, const char *profiler, bool profiling) {
    if (*number && profiling && *number == hh_cpu_signal()) {
        hh_message(HH_WARNING,
                   "hotheap: signal %d carries CPU samples, so it cannot be the %s "
                   "profiling switch; using none",
                   *number, profiler);
        profiling = false;
    }
    if (!profiling)
        *number = 0;
    if (*number) {
        hh_profilers_prepare();
        hh_signals_obey(*number, obey);
        hh_message(HH_PROGRESS, "Using signal %d as %s profiling switch", *number, profiler);
    }
}

void hh_profilers_start_from_environment(void) {
    if (hh_settings.heap_name || hh_settings.cpu_name || hh_settings.control)
        hh_family_join();
    hush_if_child();
    // A child that is left out still survives a signal that is sent to its whole group.
    listen_for(&hh_settings.heap_dump_signal, "heap", hh_settings.heap_name);
    listen_for(&hh_settings.cpu_toggle_signal, "cpu", hh_settings.cpu_name);
    if (hh_family_is_child() && !hh_settings.children)
        return;
    struct hh_series_name heap = hh_family_name(HH_SERIES_HEAP),
                          cpu = hh_family_name(HH_SERIES_CPU);
    // Now, so that threads which go on to block all signals can be sampled when a request comes.
    if (hh_settings.control) {
        prepare_cpu();
        hh_helper_start();
    }
    if (heap.name)
        hh_profilers_start_heap(&heap);
    else if (hh_settings.control)
        hh_heap_start(hh_settings.sample);
    if (cpu.name) {
        prepare_cpu();
        // Whatever is wrong with the directory may be put right before the end.
        hh_series_open(HH_SERIES_CPU, &cpu);
        if (!cpu.numbered)
            hh_cpu_start(HH_CPU_MAIN, NULL);
    }
}

void hh_profilers_after_fork(void) {
    hh_writer_after_fork();
    hh_helper_forget();
    lock = (struct hh_lock){0};
    dying = false;
    execs_under_way = 0;
    if (!hh_writer_is_ours())
        return;
    hh_family_after_fork();
    hush_if_child();
    hh_signals_watch_death(last_words);
    hh_series_after_fork(hh_settings.children);
    hh_stacks_after_fork();
    hh_heap_after_fork();
    if (!hh_settings.children)
        hh_heap_stop();
    else if (hh_heap_running() || hh_settings.control)
        hh_helper_start();
    fork_time = hh_clock(CLOCK_MONOTONIC);
    bytes_at_fork = hh_heap_allocated_bytes();
    hh_cpu_after_fork(hh_settings.children);
}
