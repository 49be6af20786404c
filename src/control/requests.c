#include "control/requests.h"

#include "alloc/alloc.h"
#include "alloc/statistics.h"
#include "base/settings.h"
#include "base/text.h"
#include "control/profilers.h"
#include "control/switched.h"
#include "heap/heap.h"

#include <string.h>
#include <sys/auxv.h>

#define REASON "request"

static size_t released;

static void answer(struct hh_reply *reply, const char *kind, const char *text) {
    reply->head_size = hh_format(reply->head, sizeof reply->head, "%s %s\n", kind, text);
}

static void announce_body(struct hh_reply *reply) {
    if (reply->body.start)
        reply->head_size = hh_format(reply->head, sizeof reply->head, "ok %zu\n", reply->body.size);
    else
        answer(reply, "error", "the process has no memory for the answer");
}

static void answer_with(struct hh_reply *reply, hh_output_body *body) {
    reply->body = hh_write_memory(REASON, body);
    announce_body(reply);
}

static void answer_with_file(struct hh_reply *reply, enum hh_series series, bool written) {
    char path[HH_PATH_ROOM];
    hh_series_last_path(series, path);
    if (written && *path)
        answer(reply, "file", path);
    else
        answer(reply, "error", "the process could not write its file");
}

static bool has_files(enum hh_series series) {
    return *hh_series_shown_name(series);
}

static void print_name(struct hh_output *out, const char *key, const char *name) {
    if (!*name)
        return;
    hh_output_print(out, "%s: ", key);
    hh_output_text(out, name);
    hh_output_print(out, "\n");
}

// As it was started, which for a link or a script says more than the file that runs.
static const char *program_name(void) {
    const char *path = (const char *)getauxval(AT_EXECFN);
    if (!path || strstr(path, "/proc/") == path || strstr(path, "/dev/") == path)
        path = hh_program_path();
    return basename(path);
}

static void write_status(struct hh_output *out) {
    struct hh_cpu_state own = hh_cpu_state(HH_CPU_MAIN), switched = hh_cpu_state(HH_CPU_SWITCHED);
    struct hh_alloc_statistics heap = hh_alloc_statistics();
    print_name(out, "program", hh_program_path());
    print_name(out, "name", program_name());
    hh_output_print(out, "pid: %d\n", getpid());
    hh_output_print(out, "heap: %s\n", hh_heap_running() ? "on" : "off");
    print_name(out, "heap-prefix", hh_series_shown_name(HH_SERIES_HEAP));
    hh_output_print(out, "cpu: %s\n", own.running || switched.running ? "on" : "off");
    print_name(out, "cpu-file", hh_series_shown_name(HH_SERIES_CPU));
    char copy[HH_PATH_ROOM];
    hh_switched_path(copy);
    print_name(out, "cpu-on-file", copy);
    if (own.running || switched.running)
        hh_output_print(out, "cpu-samples: %lu\n", (switched.running ? switched : own).samples);
    hh_output_print(out, "timed-request: %s\n", hh_cpu_state(HH_CPU_TIMED).running ? "on" : "off");
    if (heap.mapped)
        hh_output_print(out, "in-use-bytes: %zu\nfree-bytes: %zu\n", heap.in_use,
                        heap.thread_cached + heap.page_free + heap.store_dirty);
}

static void write_released(struct hh_output *out) {
    hh_output_print(out, "released-bytes: %zu\n", released);
}

static void write_maps(struct hh_output *out) {
    hh_output_ending(out, false);
}

static void write_timed(struct hh_output *out) {
    hh_cpu_write(HH_CPU_TIMED, out);
}

static void status(struct hh_reply *reply) {
    answer_with(reply, write_status);
}

static void maps(struct hh_reply *reply) {
    answer_with(reply, write_maps);
}

static void release(struct hh_reply *reply) {
    released = hh_trim();
    answer_with(reply, write_released);
}

static void answer_from_heap(struct hh_reply *reply, hh_output_body *body) {
    if (hh_heap_running())
        answer_with(reply, body);
    else
        answer(reply, "error", "the heap profiler is off");
}

static void heap(struct hh_reply *reply) {
    answer_from_heap(reply, hh_heap_write);
}

static void growth(struct hh_reply *reply) {
    answer_from_heap(reply, hh_heap_write_growth);
}

static void dump(struct hh_reply *reply) {
    if (hh_heap_running() && has_files(HH_SERIES_HEAP))
        answer_with_file(reply, HH_SERIES_HEAP,
                         hh_write_file(HH_FILE_HEAP_DUMP, REASON, hh_heap_write, true));
    else
        heap(reply);
}

static void heap_on(struct hh_reply *reply) {
    if (hh_heap_running() || hh_heap_start(hh_settings.sample))
        status(reply);
    else
        answer(reply, "error", "libhotheap_cpu.so has no heap profiler; preload libhotheap.so");
}

// A series ends with a dump, as it would at exit.
static void heap_off(struct hh_reply *reply) {
    hh_heap_dump(REASON);
    hh_heap_stop();
    status(reply);
}

// What cpu-on started comes first, and then what CPUPROFILE did.
static void cpu_off(struct hh_reply *reply) {
    if (hh_switched_stop(&reply->body))
        announce_body(reply);
    else if (hh_profilers_stop_cpu())
        answer_with_file(reply, HH_SERIES_CPU, true);
    else
        answer(reply, "error", "the CPU profiler is off");
}

bool hh_request_run(const char *request, int file, struct hh_reply *reply) {
    static const struct {
        const char *word;
        void (*run)(struct hh_reply *reply);
    } requests[] = {
        {"status", status},   {"maps", maps},       {"release", release},   {"heap", heap},
        {"dump", dump},       {"heap-on", heap_on}, {"heap-off", heap_off}, {"cpu-on", status},
        {"cpu-off", cpu_off}, {"growth", growth},
    };
    if (strcmp(request, "cpu-on") == 0)
        hh_switched_start(file);
    else
        hh_close(file);
    if (strcmp(request, "cpu") == 0) {
        answer(reply, "error", "another timed CPU profile is being taken");
        return !hh_cpu_start(HH_CPU_TIMED, NULL);
    }
    answer(reply, "error", "the library does not know this request");
    for (size_t i = 0; i < HH_COUNT(requests); i++)
        if (strcmp(request, requests[i].word) == 0)
            requests[i].run(reply);
    return true;
}

void hh_request_end_sampling(struct hh_reply *reply) {
    hh_cpu_stop(HH_CPU_TIMED);
    if (reply)
        answer_with(reply, write_timed);
}
