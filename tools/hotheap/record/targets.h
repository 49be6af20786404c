// Which processes to attach to, and when the ones that were given have ended.
#pragma once

#include "record/attachments.h"
#include "record/processes.h"

struct targets;

// Attaches to the given pids with their descendants, and to the present matches.
struct targets *targets_open(const struct hotheap_collector_settings *settings,
                             struct attachments *attachments, struct processes *processes,
                             struct hotheap_collector_counts *counts, GError **error);
void targets_close(struct targets *targets);

// Whether the settings ask for matches, and a search that attaches to the new ones.
bool targets_searching(const struct targets *targets);
void targets_scan(struct targets *targets);

// A descriptor that becomes readable when a given process ends, or -1 if there is none to wait for.
int targets_exit_descriptor(const struct targets *targets);

// Whether all given processes have ended. Never, while there may be new matches.
bool targets_ended(struct targets *targets);
