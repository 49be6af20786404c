/* Samples other processes through perf events and hands over each sample with its whole stack,
 * named. The processes need nothing preloaded and no frame pointers.
 *
 * Link with `pkg-config --libs hotheap_collector`. Use a collector from one thread at a time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Start from hotheap_collector_defaults(). The collector copies what it needs. */
struct hotheap_collector_settings {
    /* What to sample: these processes, those of this name, or, with neither, every process that
     * the filter accepts. Their threads and children are followed. */
    const pid_t *pids;
    size_t pid_count;
    const char *name;
    bool (*filter)(pid_t pid, void *context); /* optional; false leaves a process out */
    void *filter_context;
    unsigned scan_interval_ms; /* between searches for new matches; 100 */
    bool wait_for_exec;        /* begin when the processes in `pids` next call exec */

    const char *const *events; /* names as in `perf list`, ending with NULL; NULL is cpu-clock */
    uint64_t frequency;        /* samples a second, for each event and running thread; 1000 */
    uint64_t period;         /* if not 0, sample once in this many events or nanoseconds instead */
    bool call_chains;        /* true; otherwise only the sampled instruction */
    bool exclude_user;       /* false */
    bool exclude_kernel;     /* true */
    bool exclude_hypervisor; /* true */

    unsigned ring_pages;   /* for each CPU, a power of two; 0 takes what suits the rate */
    unsigned stack_bytes;  /* copied for each sample, up to 65528; 0 takes what suits the ring */
    unsigned wakeup_count; /* deliver after this many samples; 0 waits for a quarter of the ring */
};

struct hotheap_collector_event {
    const char *name;
    bool is_time;     /* weights are nanoseconds, not counts */
    uint64_t period;  /* the weight of every sample, or 0 where it varies */
    const char *note; /* what the samples of this event lack, or NULL */
};

struct hotheap_module {
    const char *path;     /* or "[vdso]", "[kernel]", or "[jit:PID]" for code that has no file */
    const char *build_id; /* hexadecimal, or NULL */
    bool is_program;
    uint64_t start, limit, offset; /* its first known mapping; 0 where there is no file */
};

struct hotheap_source_line {
    const char *function, *linker_name, *file; /* the file is "" if unknown */
    uint32_t line;
};

/* One instruction. The same instruction always has the same frame, which lives as long as the
 * collector. */
struct hotheap_frame {
    uint32_t index; /* counts from 0 in order of first use, for keeping sums in an array */
    const struct hotheap_module *module;
    uint64_t offset;  /* in the module's file; the address itself where there is no file */
    uint64_t address; /* where it was first seen; for a caller, within the call instruction */
    const char *name; /* of the function, or else the module and offset; never NULL */
    /* Inlined calls, innermost first, and then the function itself. None if no symbol is known.
     * Generated code gets its name later if its runtime writes perf-PID.map late. */
    const struct hotheap_source_line *lines;
    size_t line_count;
    uint64_t jit_start, jit_size; /* the entry of perf-PID.map that names it; otherwise 0 */
};

/* Valid during the callback only. */
struct hotheap_sample {
    pid_t pid, tid;
    const char *command, *thread; /* the names of the process and the thread */
    size_t event;                 /* an index into the events of the settings */
    uint64_t weight;              /* how many events or nanoseconds it stands for */
    uint64_t time_ns;             /* by the kernel's perf clock; samples arrive in this order */
    const struct hotheap_frame *const *frames; /* leaf first */
    size_t depth;
    bool cut; /* the stack ended before its root */
};

struct hotheap_collector_counts {
    uint64_t samples;   /* delivered */
    uint64_t cut;       /* of those, how many had their stack cut */
    uint64_t lost;      /* records dropped by the kernel, as when a ring is full */
    uint64_t throttled; /* times that the kernel paused sampling because its rate was too high */
    uint64_t processes; /* attached to, without the children that they started later */
    uint64_t refused;   /* matches and children that the kernel would not let us sample */
};

enum hotheap_collector_end {
    HOTHEAP_COLLECTOR_TIME_UP,
    HOTHEAP_COLLECTOR_STOPPED, /* by hotheap_collector_stop */
    HOTHEAP_COLLECTOR_EXITED,  /* every process in `pids` has ended */
};

struct hotheap_collector;

struct hotheap_collector_settings hotheap_collector_defaults(void);

/* Starts sampling. On failure returns NULL and sets *error to a message for the caller to free. */
struct hotheap_collector *hotheap_collector_open(const struct hotheap_collector_settings *settings,
                                                 char **error);

/* Calls `callback` on this thread for each sample, for `seconds` or, if that is negative, without
 * limit. Sampling goes on between calls: a thread of the collector queues up to 256 MiB. */
enum hotheap_collector_end
hotheap_collector_collect(struct hotheap_collector *collector, double seconds,
                          void (*callback)(const struct hotheap_sample *sample, void *context),
                          void *context);

/* Ends the current call of hotheap_collector_collect, or else the next. Safe in a signal handler
 * and from any thread. */
void hotheap_collector_stop(struct hotheap_collector *collector);

/* The event with this index, or NULL past the last. */
const struct hotheap_collector_event *
hotheap_collector_get_event(const struct hotheap_collector *collector, size_t index);

struct hotheap_collector_counts
hotheap_collector_get_counts(const struct hotheap_collector *collector);

void hotheap_collector_close(struct hotheap_collector *collector);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
