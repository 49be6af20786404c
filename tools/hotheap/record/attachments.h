// The open events. An attachment is all events on all CPUs for one thread, and the kernel extends
// it to the threads and processes that this thread starts.
#pragma once

#include "record/rings.h"

// Where a record came from.
struct source {
    uint64_t event_id;
    uint32_t event;      // index into the events
    uint32_t attachment; // counts up from 1
};

struct attachments;

struct attachments *attachments_new(const struct rings *rings, const GArray *events);
void attachments_free(struct attachments *attachments);

// Attaches to every thread of a process. Returns 0, or errno: ESRCH if it has gone.
int attachments_add(struct attachments *attachments, pid_t pid);

const struct source *attachments_source(const struct attachments *attachments, uint64_t event_id);

// An attachment whose threads have all ended is closed in two steps, because its last records
// have to be delivered in between.
void attachments_find_ended(struct attachments *attachments);
void attachments_close_ended(struct attachments *attachments);

// How many records the kernel has dropped; 0 before Linux 6.0, which does not say.
uint64_t attachments_lost(const struct attachments *attachments);
