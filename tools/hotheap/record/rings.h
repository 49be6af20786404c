// One ring buffer for each CPU, shared by all events. A thread empties them into a queue, so that
// a slow callback or a large debug file loses no samples.
#pragma once

#include "record/events.h"
#include "record/records.h"

struct rings;

// `pages` of 0 takes the largest rings that the kernel allows, up to `wanted_bytes` each.
struct rings *rings_open(unsigned pages, size_t wanted_bytes, uint64_t sample_fields,
                         GError **error);
void rings_close(struct rings *rings);

size_t rings_count(const struct rings *rings);
size_t rings_bytes(const struct rings *rings); // of each

// Opens an event that writes to a ring, on that ring's CPU. Returns -1 with errno set on failure.
int rings_open_event(const struct rings *rings, size_t ring,
                     const struct perf_event_attr *attributes, pid_t tid);

// An eventfd that is signalled when records have been queued.
int rings_ready_descriptor(const struct rings *rings);

// Every struct record written before this call, in order of time.
GPtrArray *rings_take(struct rings *rings);
