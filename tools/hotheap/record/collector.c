// The library's entry points. Records go from the kernel's rings, in order of time, through the
// table of processes and the unwinder, to the callback.
#include <hotheap/collector.h>

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "record/procfs.h"
#include "record/targets.h"
#include "record/unwinder.h"

enum {
    SMALLEST_RING_WANTED = 512 << 10,
    LARGEST_RING_WANTED = 64 << 20,
    BYTES_WITHOUT_STACK = 256,
    // How long a ring should last if nothing empties it. If the kernel grants so little that it
    // would not last the shorter time, less of each stack is copied, but never less than perf does.
    WANTED_RING_MS = 100,
    LEAST_RING_MS = 16,
    LEAST_STACK_BYTES = 8192,
    // However slowly the rings fill, so that files are read before their process has gone.
    MAX_DELIVERY_INTERVAL_MS = 25,
};

struct hotheap_collector {
    bool call_chains, exclude_kernel;
    int64_t scan_interval_us, next_scan_us;
    int stop; // an eventfd
    GArray *events;
    struct rings *rings;
    struct attachments *attachments;
    struct code *code;
    struct processes *processes;
    struct targets *targets;
    struct unwinder *unwinder;
    GPtrArray *frames; // of the sample in hand
    struct hotheap_collector_counts counts;
    void (*callback)(const struct hotheap_sample *, void *);
    void *context;
};

struct hotheap_collector_settings hotheap_collector_defaults(void) {
    return (struct hotheap_collector_settings){
        .scan_interval_ms = 100,
        .frequency = 1000,
        .call_chains = true,
        .exclude_kernel = true,
        .exclude_hypervisor = true,
    };
}

static bool open_rings(struct hotheap_collector *collector,
                       const struct hotheap_collector_settings *settings, GError **error) {
    uint64_t fields = events_sample_fields(settings);
    bool stacks = fields & PERF_SAMPLE_STACK_USER;
    uint64_t rate = MAX(events_expected_rate(collector->events), 1000);
    uint64_t sample_bytes =
        BYTES_WITHOUT_STACK + (stacks ? settings->stack_bytes ?: MAX_STACK_BYTES : 0);
    size_t wanted = SMALLEST_RING_WANTED;
    while (wanted < LARGEST_RING_WANTED && wanted < sample_bytes * rate * WANTED_RING_MS / 1000)
        wanted *= 2;
    collector->rings = rings_open(settings->ring_pages, wanted, fields, error);
    if (!collector->rings)
        return false;

    size_t ring_bytes = rings_bytes(collector->rings);
    uint64_t fitting = ring_bytes / (rate * LEAST_RING_MS / 1000);
    uint32_t stack_bytes =
        settings->stack_bytes ?: CLAMP(fitting, LEAST_STACK_BYTES, MAX_STACK_BYTES);
    if (stacks && stack_bytes > ring_bytes / 2)
        return record_fail(
            error,
            "a ring of %zu bytes cannot hold stacks of %u bytes; use more ring pages "
            "or fewer stack bytes",
            ring_bytes, stack_bytes);
    events_set_stack_bytes(collector->events, stack_bytes);
    return true;
}

static bool start(struct hotheap_collector *collector,
                  const struct hotheap_collector_settings *settings, GError **error) {
    if (!settings->pid_count && !settings->name && !settings->filter)
        return record_fail(error, "nothing to sample: give pids, a name or a filter");
    if (!settings->scan_interval_ms)
        return record_fail(error, "the scan interval must be at least 1 ms");
    if (settings->stack_bytes > MAX_STACK_BYTES)
        return record_fail(error, "the kernel copies at most %d bytes of stack", MAX_STACK_BYTES);
    collector->events = events_prepare(settings, error);
    if (!collector->events || !open_rings(collector, settings, error))
        return false;
    collector->attachments = attachments_new(collector->rings, collector->events);
    collector->targets = targets_open(settings, collector->attachments, collector->processes,
                                      &collector->counts, error);
    if (!collector->targets)
        return false;
    collector->next_scan_us = targets_searching(collector->targets) ? 0 : INT64_MAX;
    return true;
}

struct hotheap_collector *hotheap_collector_open(const struct hotheap_collector_settings *settings,
                                                 char **error) {
    struct hotheap_collector *collector = g_new(struct hotheap_collector, 1);
    *collector = (struct hotheap_collector){
        .call_chains = settings->call_chains,
        .exclude_kernel = settings->exclude_kernel,
        .scan_interval_us = settings->scan_interval_ms * G_TIME_SPAN_MILLISECOND,
        .stop = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .code = code_new(),
        .unwinder = unwinder_new(),
        .frames = g_ptr_array_new(),
    };
    collector->processes =
        processes_new(collector->code, settings->filter, settings->filter_context);
    g_autoptr(GError) failure = NULL;
    if (start(collector, settings, &failure))
        return collector;
    *error = g_strdup(failure->message);
    hotheap_collector_close(collector);
    return NULL;
}

void hotheap_collector_close(struct hotheap_collector *collector) {
    if (!collector)
        return;
    g_clear_pointer(&collector->targets, targets_close);
    g_clear_pointer(&collector->attachments, attachments_free);
    g_clear_pointer(&collector->rings, rings_close);
    g_clear_pointer(&collector->events, g_array_unref);
    processes_free(collector->processes);
    code_free(collector->code);
    unwinder_free(collector->unwinder);
    g_ptr_array_unref(collector->frames);
    close(collector->stop);
    g_free(collector);
}

static void add_kernel_frames(struct hotheap_collector *collector,
                              const struct sample_fields *fields) {
    const uint64_t *chain = collector->call_chains ? fields->kernel_chain : &fields->address;
    for (size_t i = 0; i < (collector->call_chains ? fields->kernel_depth : 1); i++) {
        if (chain[i] >= (uint64_t)PERF_CONTEXT_MAX)
            continue;
        bool is_return_address = collector->frames->len > 0;
        g_ptr_array_add(collector->frames,
                        &code_kernel_site(collector->code, chain[i] - is_return_address)->frame);
    }
}

// Fills collector->frames, and returns false if the stack was cut.
static bool find_frames(struct hotheap_collector *collector, struct process *process,
                        const struct record *record) {
    const struct sample_fields *fields = &record->sample;
    GPtrArray *frames = collector->frames;
    bool whole = true;
    g_ptr_array_set_size(frames, 0);
    if (!collector->exclude_kernel &&
        (record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL)
        add_kernel_frames(collector, fields);
    if (fields->abi != PERF_SAMPLE_REGS_ABI_NONE) {
        if (collector->call_chains)
            whole = unwinder_walk(collector->unwinder, process, fields, frames);
        else if (!frames->len)
            g_ptr_array_add(frames, &process_site(process, unwinder_leaf(fields), true)->frame);
    }
    if (!frames->len)
        g_ptr_array_add(frames, &code_stackless_site(collector->code)->frame);
    return whole;
}

static void deliver_sample(struct hotheap_collector *collector, const struct record *record) {
    const struct source *source = attachments_source(collector->attachments, record->event_id);
    if (!source || record->pid <= 0 || record->tid <= 0)
        return;
    // A thread that starts while we attach may inherit events and get its own as well.
    struct thread *thread = processes_thread(collector->processes, record->pid, record->tid);
    if (source->attachment < thread->attachment || !thread->process->wanted)
        return;
    thread->attachment = source->attachment;

    bool whole = find_frames(collector, thread->process, record);
    collector->counts.samples++;
    collector->counts.cut += !whole;
    collector->callback(
        &(struct hotheap_sample){
            .pid = record->pid,
            .tid = record->tid,
            .command = thread->process->name,
            .thread = thread->name,
            .event = source->event,
            .weight = hotheap_collector_get_event(collector, source->event)->period
                          ?: record->sample.period,
            .time_ns = record->time,
            .frames = (const struct hotheap_frame *const *)collector->frames->pdata,
            .depth = collector->frames->len,
            .cut = !whole,
        },
        collector->context);
}

static void deliver_batch(struct hotheap_collector *collector) {
    g_autoptr(GPtrArray) records = rings_take(collector->rings);
    processes_begin_batch(collector->processes);
    for (guint i = 0; i < records->len; i++) {
        const struct record *record = records->pdata[i];
        uint32_t type = record->header.type;
        if (type == PERF_RECORD_SAMPLE ||
            (type == PERF_RECORD_SWITCH && (record->header.misc & PERF_RECORD_MISC_SWITCH_OUT)))
            deliver_sample(collector, record);
        else
            processes_follow(collector->processes, record);
        if (type == PERF_RECORD_LOST)
            collector->counts.lost += ((const struct lost_fields *)record->body)->count;
        // When a process becomes a setuid program, the kernel tells us that it has ended.
        if (type == PERF_RECORD_EXIT && record->pid == record->tid)
            collector->counts.refused += procfs_is_protected(record->pid);
        collector->counts.throttled += type == PERF_RECORD_THROTTLE;
    }
}

static void deliver_and_scan(struct hotheap_collector *collector) {
    attachments_find_ended(collector->attachments);
    deliver_batch(collector);
    attachments_close_ended(collector->attachments);
    targets_scan(collector->targets);
    collector->next_scan_us = g_get_monotonic_time() + collector->scan_interval_us;
}

static void wait_until(const struct hotheap_collector *collector, int64_t time_us) {
    struct pollfd polled[] = {
        {.fd = collector->stop, .events = POLLIN},
        {.fd = rings_ready_descriptor(collector->rings), .events = POLLIN},
        {.fd = targets_exit_descriptor(collector->targets), .events = POLLIN},
    };
    int64_t milliseconds = (time_us - g_get_monotonic_time()) / G_TIME_SPAN_MILLISECOND + 1;
    poll(polled, G_N_ELEMENTS(polled), (int)CLAMP(milliseconds, 0, MAX_DELIVERY_INTERVAL_MS));
}

enum hotheap_collector_end
hotheap_collector_collect(struct hotheap_collector *collector, double seconds,
                          void (*callback)(const struct hotheap_sample *sample, void *context),
                          void *context) {
    collector->callback = callback;
    collector->context = context;
    int64_t deadline = seconds >= 0 && seconds < INT32_MAX
                           ? g_get_monotonic_time() + (int64_t)(seconds * G_USEC_PER_SEC)
                           : INT64_MAX;
    for (;;) {
        wait_until(collector, MIN(deadline, collector->next_scan_us));
        // Look for the end first, so that the batch holds all that came before it.
        eventfd_t requests;
        bool stopped = eventfd_read(collector->stop, &requests) == 0;
        bool exited = targets_ended(collector->targets);
        int64_t now = g_get_monotonic_time();
        if (now >= collector->next_scan_us)
            deliver_and_scan(collector);
        else
            deliver_batch(collector);
        if (stopped || exited || now >= deadline) {
            processes_catch_up(collector->processes);
            return stopped  ? HOTHEAP_COLLECTOR_STOPPED
                   : exited ? HOTHEAP_COLLECTOR_EXITED
                            : HOTHEAP_COLLECTOR_TIME_UP;
        }
    }
}

void hotheap_collector_stop(struct hotheap_collector *collector) {
    int saved = errno;
    eventfd_write(collector->stop, 1);
    errno = saved;
}

const struct hotheap_collector_event *
hotheap_collector_get_event(const struct hotheap_collector *collector, size_t index) {
    return index < collector->events->len
               ? &g_array_index(collector->events, struct event, index).description
               : NULL;
}

struct hotheap_collector_counts
hotheap_collector_get_counts(const struct hotheap_collector *collector) {
    // A record of a loss is written only once there is room and another record to follow it.
    struct hotheap_collector_counts counts = collector->counts;
    uint64_t lost = attachments_lost(collector->attachments);
    counts.lost = MAX(counts.lost, lost);
    return counts;
}
