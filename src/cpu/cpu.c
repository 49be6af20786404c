#include "cpu/cpu.h"

#include "base/clock.h"
#include "base/message.h"
#include "base/random.h"
#include "cpu/records.h"
#include "cpu/threads.h"
#include "cpu/ticker.h"

// The first comes early, so that a program that is killed young leaves a profile too.
#define FIRST_REFRESH HH_SECOND
#define REFRESH_INTERVAL (4 * HH_SECOND)
#define SEARCH_INTERVAL HH_SECOND

// Changed under the lock while `running` is false; read by handlers and by the writer.
struct client {
    _Atomic bool running;
    int (*_Atomic keep)(void *argument);
    void *_Atomic argument;
    _Atomic uint64_t run, start_time, samples;
    _Atomic uint64_t cpu_at_start, cpu_at_stop;
    _Atomic unsigned filtering; // calls of `keep` that are under way
};

static struct client clients[HH_CPU_CLIENT_COUNT];
static _Atomic uint64_t next_refresh, next_search;
static _Atomic uint64_t saved_samples, saved_bytes;
static HH_THREAD_LOCAL bool in_filter;
// Where this thread was last sampled, which stands for the time that is left over at its end.
static HH_THREAD_LOCAL hh_stack last_stack;

static bool any_running(void) {
    for (int client = 0; client < HH_CPU_CLIENT_COUNT; client++)
        if (HH_LOAD(clients[client].running))
            return true;
    return false;
}

static void add_samples(enum hh_cpu_client client, hh_stack stack, uint64_t periods) {
    hh_records_add(client, stack, periods);
    HH_ADD(clients[client].samples, periods);
}

// With the lock held, when this thread's samples end for a client.
static void settle(void) {
    uint64_t periods = hh_cpu_settle_thread();
    for (int client = 0; periods && last_stack && client < HH_CPU_CLIENT_COUNT; client++)
        if (HH_LOAD(clients[client].running) && !HH_LOAD(clients[client].keep))
            add_samples(client, last_stack, periods);
}

static void end_thread(struct hh_thread *thread, bool vanished) {
    (void)thread;
    if (vanished || !any_running())
        return;
    hh_signals before = hh_cpu_lock();
    settle();
    hh_cpu_disarm_thread();
    hh_cpu_unlock(before);
}

static void begin(enum hh_cpu_client which) {
    struct client *client = &clients[which];
    bool first = !any_running();
    hh_records_clear(which);
    HH_STORE(client->samples, 0);
    HH_STORE(client->run, hh_random_seed());
    HH_STORE(client->start_time, hh_clock(CLOCK_REALTIME));
    HH_STORE(client->cpu_at_start, hh_clock(CLOCK_PROCESS_CPUTIME_ID));
    if (which == HH_CPU_MAIN)
        HH_STORE(next_refresh, hh_clock(CLOCK_MONOTONIC_COARSE) + FIRST_REFRESH);
    atomic_store(&client->running, true);
    if (first) {
        HH_STORE(next_search, hh_clock(CLOCK_MONOTONIC_COARSE) + SEARCH_INTERVAL);
        hh_thread_on_end(HH_PART_CPU, end_thread);
        hh_cpu_arm_threads();
    }
}

bool hh_cpu_start(enum hh_cpu_client client, const struct hh_cpu_filter *filter) {
    hh_signals before = hh_cpu_lock();
    bool idle = !HH_LOAD(clients[client].running);
    if (idle) {
        HH_STORE(clients[client].keep, filter ? filter->keep : NULL);
        HH_STORE(clients[client].argument, filter ? filter->argument : NULL);
        begin(client);
    }
    hh_cpu_unlock(before);
    return idle;
}

bool hh_cpu_stop(enum hh_cpu_client client) {
    hh_signals before = hh_cpu_lock();
    bool running = HH_LOAD(clients[client].running);
    if (running) {
        settle();
        HH_STORE(clients[client].cpu_at_stop, hh_clock(CLOCK_PROCESS_CPUTIME_ID));
        atomic_store(&clients[client].running, false);
        // The caller may free the filter's argument next.
        while (atomic_load(&clients[client].filtering) > in_filter)
            HH_SYSCALL(SYS_sched_yield);
        if (!any_running())
            hh_cpu_disarm_threads();
    }
    hh_cpu_unlock(before);
    return running;
}

struct hh_cpu_state hh_cpu_state(enum hh_cpu_client client) {
    return (struct hh_cpu_state){atomic_load(&clients[client].running),
                                 HH_LOAD(clients[client].start_time),
                                 HH_LOAD(clients[client].samples)};
}

void hh_cpu_after_fork(bool keep_sampling) {
    bool restart = keep_sampling && HH_LOAD(clients[HH_CPU_MAIN].running);
    hh_cpu_forget_threads();
    for (int client = 0; client < HH_CPU_CLIENT_COUNT; client++) {
        HH_STORE(clients[client].running, false);
        HH_STORE(clients[client].filtering, 0);
    }
    if (restart) {
        hh_signals before = hh_cpu_lock();
        begin(HH_CPU_MAIN);
        hh_cpu_unlock(before);
    }
}

// Samples may fall short by a few periods for each thread without anything being wrong.
static void note_missing_time(struct hh_output *out, uint64_t used, uint64_t sampled) {
    uint64_t allowance = used / 10 + 10 * HH_MAX(hh_ticker_period(), 10 * HH_MILLISECOND);
    if (sampled + allowance < used)
        hh_output_print(out,
                        "# note: the samples cover %lu of %lu ms of CPU time; the rest went to "
                        "threads that blocked the signal, had no timer or ended within a tick\n",
                        sampled / HH_MILLISECOND, used / HH_MILLISECOND);
}

void hh_cpu_write(enum hh_cpu_client which, struct hh_output *out) {
    struct client *client = &clients[which];
    uint64_t end = atomic_load(&client->running) ? hh_clock(CLOCK_PROCESS_CPUTIME_ID)
                                                 : HH_LOAD(client->cpu_at_stop);
    uint64_t used = end - HH_MIN(end, HH_LOAD(client->cpu_at_start));
    struct hh_records_totals totals = hh_records_write(which, out);
    hh_output_preamble(out, HH_LOAD(client->run), HH_LOAD(client->start_time));
    hh_output_print(out, "# cpu-time: %lu\n# clock: %s\n", used,
                    hh_settings.cpu_realtime ? "wall" : "cpu");
    if (!hh_settings.cpu_realtime && !HH_LOAD(client->keep))
        note_missing_time(out, used, totals.samples * hh_ticker_period());
    hh_records_write_details(out);
    hh_output_ending(out, false);
    if (which == HH_CPU_MAIN) {
        HH_STORE(saved_samples, totals.samples);
        HH_STORE(saved_bytes, totals.bytes);
    }
}

static void write_main(struct hh_output *out) {
    hh_cpu_write(HH_CPU_MAIN, out);
}

bool hh_cpu_save(const char *reason) {
    return hh_write_file(HH_FILE_CPU, reason, write_main, true);
}

void hh_cpu_report(void) {
    hh_message(HH_PROGRESS, "PROFILE: interrupts/evictions/bytes = %lu/0/%lu",
               HH_LOAD(saved_samples), HH_LOAD(saved_bytes));
}

static bool wants_sample(struct client *client) {
    if (!atomic_load(&client->running))
        return false;
    if (!HH_LOAD(client->keep))
        return true;
    atomic_fetch_add(&client->filtering, 1);
    in_filter = true;
    bool running = atomic_load(&client->running);
    int (*keep)(void *) = HH_LOAD(client->keep);
    bool wanted = running && (!keep || keep(HH_LOAD(client->argument)));
    in_filter = false;
    atomic_fetch_sub(&client->filtering, 1);
    return wanted;
}

// True for one caller each time that the deadline passes.
static bool is_due(_Atomic uint64_t *deadline, uint64_t now, uint64_t interval) {
    uint64_t due = atomic_load_explicit(deadline, memory_order_relaxed);
    return now >= due && atomic_compare_exchange_strong(deadline, &due, now + interval);
}

static hh_stack take_sample(struct hh_thread *thread, uint64_t periods, const ucontext_t *context) {
    hh_stack stack = 0;
    for (int client = 0; client < HH_CPU_CLIENT_COUNT; client++) {
        if (!wants_sample(&clients[client]))
            continue;
        stack = stack ? stack : hh_stack_of_context(thread, context);
        add_samples(client, stack, periods);
    }
    return stack;
}

static void do_periodic_work(void) {
    uint64_t now = hh_clock(CLOCK_MONOTONIC_COARSE);
    if (is_due(&next_search, now, SEARCH_INTERVAL))
        hh_cpu_look_for_threads();
    if (HH_LOAD(clients[HH_CPU_MAIN].running) && is_due(&next_refresh, now, REFRESH_INTERVAL) &&
        !hh_write_file(HH_FILE_CPU, "still running", write_main, false))
        HH_STORE(next_refresh, now + FIRST_REFRESH / 2);
}

bool hh_cpu_on_signal(const siginfo_t *info, void *context) {
    if (!hh_ticker_sent(info))
        return false;
    int saved = errno;
    struct hh_thread *thread;
    uint64_t periods = hh_cpu_weigh_signal(info, &thread);
    if (periods) {
        last_stack = take_sample(thread, periods, context);
        do_periodic_work();
    }
    errno = saved;
    return true;
}
