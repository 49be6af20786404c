#include "record/events.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/registers.h"

enum trait {
    ANY_MODE,
    CLOCK,       // counts nanoseconds
    KERNEL_MODE, // happens only in the kernel, so excluding the kernel would count nothing
};

static const struct event_kind {
    const char *name, *alias;
    uint32_t type, config;
    enum trait trait;
} kinds[] = {
    {"cpu-clock", "cpu", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, CLOCK},
    {"task-clock", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, CLOCK},
    {"page-faults", "faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, ANY_MODE},
    {"minor-faults", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN, ANY_MODE},
    {"major-faults", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ, ANY_MODE},
    {"context-switches", "cs", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, KERNEL_MODE},
    {"cpu-migrations", "migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS, KERNEL_MODE},
    {"cycles", "cpu-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, ANY_MODE},
    {"instructions", NULL, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, ANY_MODE},
    {"cache-references", NULL, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES, ANY_MODE},
    {"cache-misses", NULL, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, ANY_MODE},
    {"branches", "branch-instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
     ANY_MODE},
    {"branch-misses", NULL, PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, ANY_MODE},
    {"ref-cycles", NULL, PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES, ANY_MODE},
    {"stalled-cycles-frontend", NULL, PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND,
     ANY_MODE},
    {"stalled-cycles-backend", NULL, PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND,
     ANY_MODE},
#define READ_MISSES(cache) ((cache) | PERF_COUNT_HW_CACHE_RESULT_MISS << 16)
    {"L1-dcache-load-misses", NULL, PERF_TYPE_HW_CACHE, READ_MISSES(PERF_COUNT_HW_CACHE_L1D),
     ANY_MODE},
    {"L1-icache-load-misses", NULL, PERF_TYPE_HW_CACHE, READ_MISSES(PERF_COUNT_HW_CACHE_L1I),
     ANY_MODE},
    {"LLC-load-misses", NULL, PERF_TYPE_HW_CACHE, READ_MISSES(PERF_COUNT_HW_CACHE_LL), ANY_MODE},
    {"dTLB-load-misses", NULL, PERF_TYPE_HW_CACHE, READ_MISSES(PERF_COUNT_HW_CACHE_DTLB), ANY_MODE},
    {"iTLB-load-misses", NULL, PERF_TYPE_HW_CACHE, READ_MISSES(PERF_COUNT_HW_CACHE_ITLB), ANY_MODE},
};

// The kernel stretches shorter periods of a clock to this, without adjusting their weight.
enum { MIN_CLOCK_PERIOD_NS = 10000, NS_PER_SECOND = 1000000000 };

bool record_fail(GError **error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(
        error, g_error_new_valist(g_quark_from_static_string("record"), 0, format, arguments));
    va_end(arguments);
    return false;
}

int event_open(const struct perf_event_attr *attributes, pid_t tid, int cpu) {
    return (int)syscall(SYS_perf_event_open, attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

struct perf_event_attr event_dummy_attributes(void) {
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .sample_period = 1,
        .sample_type = COMMON_SAMPLE_FIELDS,
        .sample_id_all = true,
        .exclude_kernel = true,
        .exclude_hv = true,
        .disabled = true,
    };
}

static int64_t kernel_setting(const char *name) {
    g_autofree char *path = g_strconcat("/proc/sys/kernel/", name, NULL), *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? g_ascii_strtoll(text, NULL, 10) : 0;
}

static char *advice_on_permission(const struct event *event, pid_t pid) {
    if (pid)
        return g_strdup("it belongs to another user or is not dumpable; run as its user, or with "
                        "CAP_PERFMON and CAP_SYS_PTRACE");
    int64_t level = kernel_setting("perf_event_paranoid");
    int needed = event->attributes.exclude_kernel ? 2 : 1;
    if (level <= needed)
        return g_strdup("a seccomp filter or security module forbids perf_event_open; in a "
                        "container, add CAP_PERFMON");
    return g_strdup_printf("kernel.perf_event_paranoid is %" G_GINT64_FORMAT
                           " and this needs %d or less%s; change it with sysctl, or run with "
                           "CAP_PERFMON",
                           level, needed, needed == 1 ? ", as it samples in the kernel" : "");
}

static char *advice(const struct event *event, pid_t pid, int code) {
    switch (code) {
    case EACCES:
    case EPERM:
        return advice_on_permission(event, pid);
    case ENOENT:
    case ENODEV:
    case EOPNOTSUPP:
        return g_strdup("this machine has no such counter, as is usual in a virtual machine; "
                        "cpu-clock works everywhere");
    case ENOSYS:
        return g_strdup("this kernel or sandbox has no perf events (CONFIG_PERF_EVENTS)");
    case EMFILE:
        return g_strdup("it takes a descriptor for each thread, CPU and event; raise ulimit -n");
    default:
        return g_strdup(g_strerror(code));
    }
}

void event_explain(const struct event *event, pid_t pid, int code, GError **error) {
    g_autofree char *reason = advice(event, pid, code);
    if (pid)
        record_fail(error, "cannot sample process %d: %s", pid, reason);
    else
        record_fail(error, "cannot sample %s: %s", event->description.name, reason);
}

static const struct event_kind *find_kind(const char *name, GError **error) {
    g_autoptr(GString) known = g_string_new(NULL);
    for (const struct event_kind *kind = kinds; kind < kinds + G_N_ELEMENTS(kinds); kind++) {
        if (!g_ascii_strcasecmp(name, kind->name) ||
            (kind->alias && !g_ascii_strcasecmp(name, kind->alias)))
            return kind;
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", kind->name);
    }
    record_fail(error, "unknown event '%s'; the events are %s", name, known->str);
    return NULL;
}

static bool set_rate(struct event *event, const struct hotheap_collector_settings *settings,
                     GError **error) {
    uint64_t period = settings->period;
    if (!period) {
        int64_t limit = kernel_setting("perf_event_max_sample_rate");
        if (!settings->frequency)
            return record_fail(error, "the frequency must be at least 1");
        if (limit > 0 && settings->frequency > (uint64_t)limit)
            return record_fail(error,
                               "the frequency is above kernel.perf_event_max_sample_rate, which is "
                               "%" G_GINT64_FORMAT,
                               limit);
        if (!event->description.is_time) {
            event->attributes.freq = true;
            event->attributes.sample_freq = settings->frequency;
            return true;
        }
        period = NS_PER_SECOND / settings->frequency;
    }
    if (event->description.is_time && period < MIN_CLOCK_PERIOD_NS)
        return record_fail(error, "the period of %s is in nanoseconds and must be at least %d",
                           event->description.name, MIN_CLOCK_PERIOD_NS);
    event->attributes.sample_period = event->description.period = period;
    return true;
}

uint64_t events_sample_fields(const struct hotheap_collector_settings *settings) {
    uint64_t fields = COMMON_SAMPLE_FIELDS | PERF_SAMPLE_IP;
    // With a fixed period, asking for this field makes the kernel sample every software event.
    if (!settings->period)
        fields |= PERF_SAMPLE_PERIOD;
    if (!settings->exclude_user)
        fields |= PERF_SAMPLE_REGS_USER | (settings->call_chains ? PERF_SAMPLE_STACK_USER : 0);
    if (!settings->exclude_kernel && settings->call_chains)
        fields |= PERF_SAMPLE_CALLCHAIN;
    return fields;
}

static void set_contents(struct perf_event_attr *attributes, const struct event_kind *kind,
                         const struct hotheap_collector_settings *settings) {
    attributes->type = kind->type;
    attributes->config = kind->config;
    attributes->exclude_user = settings->exclude_user;
    attributes->exclude_kernel = settings->exclude_kernel && kind->trait != KERNEL_MODE;
    attributes->exclude_hv = settings->exclude_hypervisor;
    attributes->exclude_callchain_user = true;
    attributes->sample_type = events_sample_fields(settings);
    attributes->sample_regs_user = SAMPLED_REGISTER_MASK;
}

// Returns 0 if this process may open the event, and otherwise errno.
static int probe(struct perf_event_attr *attributes) {
    attributes->read_format = READ_FORMAT_LOST;
    int descriptor = event_open(attributes, 0, -1);
    if (descriptor < 0 && errno == EINVAL) {
        attributes->read_format = 0;
        descriptor = event_open(attributes, 0, -1);
    }
    return descriptor < 0 ? errno : close(descriptor);
}

static bool prepare(struct event *event, const struct event_kind *kind,
                    const struct hotheap_collector_settings *settings, GError **error) {
    *event = (struct event){
        .description = {.name = kind->name, .is_time = kind->trait == CLOCK},
        .attributes = event_dummy_attributes(),
    };
    set_contents(&event->attributes, kind, settings);
    if (!set_rate(event, settings, error))
        return false;
    if (kind->trait == CLOCK && settings->exclude_kernel)
        event->description.note = "time in the kernel is left out";

    int code = probe(&event->attributes);
    bool switches = kind->trait == KERNEL_MODE && kind->config == PERF_COUNT_SW_CONTEXT_SWITCHES;
    if (code == EACCES && switches && settings->exclude_kernel) {
        // Anyone may have a record of each switch, though it comes without registers.
        event->attributes = event_dummy_attributes();
        event->attributes.context_switch = true;
        event->description.period = 1;
        event->description.note = "counted for each thread without stacks, which need "
                                  "kernel.perf_event_paranoid at 1 or less";
        code = probe(&event->attributes);
    }
    if (code) {
        event_explain(event, 0, code, error);
        return false;
    }
    event->attributes.inherit = true;
    event->attributes.enable_on_exec = settings->wait_for_exec;
    event->attributes.wakeup_events = settings->wakeup_count;
    return true;
}

GArray *events_prepare(const struct hotheap_collector_settings *settings, GError **error) {
    if (settings->exclude_user && settings->exclude_kernel) {
        record_fail(error, "with both user and kernel mode excluded there is nothing to sample");
        return NULL;
    }
    static const char *const default_names[] = {"cpu-clock", NULL};
    const char *const *name =
        settings->events && *settings->events ? settings->events : default_names;
    g_autoptr(GArray) events = g_array_new(false, false, sizeof(struct event));
    for (uint64_t seen = 0; *name; name++) {
        const struct event_kind *kind = find_kind(*name, error);
        struct event event;
        if (!kind || !prepare(&event, kind, settings, error))
            return NULL;
        uint64_t bit = UINT64_C(1) << (kind - kinds);
        if (seen & bit) {
            record_fail(error, "the event %s is given twice", kind->name);
            return NULL;
        }
        seen |= bit;
        g_array_append_val(events, event);
    }
    struct perf_event_attr *first = &g_array_index(events, struct event, 0).attributes;
    first->mmap = first->mmap2 = first->comm = first->comm_exec = first->task = true;
    return g_steal_pointer(&events);
}

uint64_t events_expected_rate(const GArray *events) {
    enum { GUESSED_RATE = 4000 };
    uint64_t rate = 0;
    for (guint i = 0; i < events->len; i++) {
        const struct event *event = &g_array_index(events, struct event, i);
        if (event->attributes.freq)
            rate += event->attributes.sample_freq;
        else if (event->description.is_time)
            rate += NS_PER_SECOND / event->description.period;
        else if (!event->attributes.context_switch)
            rate += GUESSED_RATE;
    }
    return rate;
}

void events_set_stack_bytes(GArray *events, uint32_t bytes) {
    for (guint i = 0; i < events->len; i++)
        g_array_index(events, struct event, i).attributes.sample_stack_user = bytes & ~7u;
}
