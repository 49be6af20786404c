// From settings to the kernel's event attributes, and from its refusals to advice.
#pragma once

#include <glib.h>
#include <hotheap/collector.h>
#include <linux/perf_event.h>

// What every record ends with, and every sample begins with.
#define COMMON_SAMPLE_FIELDS (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

enum {
    MAX_STACK_BYTES = 65528,   // a record's size has 16 bits
    READ_FORMAT_LOST = 1 << 4, // PERF_FORMAT_LOST, which headers before Linux 6.0 lack
};

struct event {
    struct hotheap_collector_event description;
    struct perf_event_attr attributes;
};

// The events of the settings, each tried on this process. The first also reports mappings, names,
// forks and exits. The elements are struct event.
GArray *events_prepare(const struct hotheap_collector_settings *settings, GError **error);

// The PERF_SAMPLE_ fields, which are the same for all events.
uint64_t events_sample_fields(const struct hotheap_collector_settings *settings);

// How many samples a second one busy thread gives. A guess where a count has a fixed period.
uint64_t events_expected_rate(const GArray *events);

// Sets how much stack is copied, which depends on the rings that the kernel has granted.
void events_set_stack_bytes(GArray *events, uint32_t bytes);

// The attributes of an event that counts nothing.
struct perf_event_attr event_dummy_attributes(void);

// A descriptor, or -1 with errno set.
int event_open(const struct perf_event_attr *attributes, pid_t tid, int cpu);

// Sets an error that explains why event_open failed with `code`. `pid` is 0 for this process.
void event_explain(const struct event *event, pid_t pid, int code, GError **error);

// Sets an error and returns false.
bool record_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
