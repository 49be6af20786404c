// Adds up a collector's samples in a profile, which grows with distinct stacks and not with time.
#pragma once

#include <hotheap/collector.h>

#include "model/profile.h"

struct summary;

struct summary *summary_new(const struct hotheap_collector *collector);

// The callback for hotheap_collector_collect, with the summary as its context.
void summary_add(const struct hotheap_sample *sample, void *context);

// Frees the summary and returns its profile, with notes on what it lacks. Call it before closing
// the collector.
struct profile *summary_finish(struct summary *summary);
