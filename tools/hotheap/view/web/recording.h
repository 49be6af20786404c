// The profiles of a page, kept as what changes from each to the next. A series passes through one
// dump at a time, and most stacks are the same in two dumps in a row.
#pragma once

#include "analyze/measure.h"

struct change {
    // For the variance of live blocks, their generation; otherwise 0.
    uint32_t birth;
    uint32_t sample;
    double amount;
};

// One number for each sample and birth, through all the dumps.
struct track {
    GArray *changes;   // struct change, by dump, birth and sample
    GArray *dump_ends; // guint: where each dump's changes end
    GArray *latest;    // struct change: the last dump, as changes from nothing
};

struct recorded_column {
    const char *name, *unit, *title;
    bool live; // counts blocks that are live, rather than a running total
    struct track values, variances;
};

struct recording {
    struct catalog *catalog;
    GPtrArray *columns; // struct recorded_column: those that every dump has
    GArray *dumps;      // struct profile_info
    GPtrArray *notes;
    // float, by sample: the largest share that it ever has of a column. Above 0 if it has a value.
    GArray *importance;
    bool keeps_births;
};

// `is_compared`: more than one profile will come, so the errors of differences are needed.
struct recording *recording_new(struct catalog *catalog, bool is_compared);
void recording_free(struct recording *recording);
typedef struct recording Recording;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_free)

void recording_add(struct recording *recording, const struct profile *profile);

// Raises each sample's importance to its share of a measure's magnitudes.
void recording_favour(struct recording *recording, const struct measure *measure);

// The largest share of a column that the marked samples hold in any dump.
double recording_largest_share(const struct recorded_column *column, const bool *marked);
