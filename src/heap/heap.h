// The heap profiler. Where its files go is the writer's business.
#pragma once

#include "profile/output.h"

// Starts from nothing, with a mode as in hh_settings.sample. False if it was already running.
bool hh_heap_start(uint64_t sample);
// Discards the data and writes nothing.
void hh_heap_stop(void);
bool hh_heap_running(void);

// Writes the next numbered dump. Safe in a signal handler and in the middle of malloc.
void hh_heap_dump(const char *reason);
// The last dump, with gperftools' reason "Exiting, N MB in use". As safe as hh_heap_dump.
void hh_heap_dump_final(void);
// The text of a dump, for other destinations than the series.
void hh_heap_write(struct hh_output *out);
// The same for the stacks that raised the heap's size while the profiler was running.
void hh_heap_write_growth(struct hh_output *out);

// An estimate of the bytes ever allocated.
uint64_t hh_heap_allocated_bytes(void);

// In a forked child, with no lock held: it keeps the inherited blocks, under a new run id.
void hh_heap_after_fork(void);
