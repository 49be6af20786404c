// The `#` lines that our library adds to gperftools' formats: docs/reference/profile-format.md.
#pragma once

#include "format/address_space.h"

struct annotations {
    struct profile *profile;
    struct address_space *space;
    struct span file;
    bool present, ended;          // the first and the last of the lines were seen
    GHashTable *threads, *labels; // from id to name
    GArray *row_lines;            // one entry for each `#r`
    GArray *cohort_lines;         // and each `#b`
    struct span *by_row;          // the fields of each row's `#r`, once sealed
    const char *command;          // likewise
};

// What a row's `#r` line says.
struct row_details {
    struct sample key; // but for its node
    double objects_variance, bytes_variance;
    double timed_objects, lifetime_ns, short_lived;
};

void annotations_init(struct annotations *annotations, struct profile *profile, struct span file);
void annotations_clear(struct annotations *annotations);
typedef struct annotations Annotations;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Annotations, annotations_clear)

// Takes a line that begins with `#`. Facts about the whole file go to the profile at once.
bool annotations_add(struct annotations *annotations, struct span line, GError **error);

// Call when every line is in; seals the address space too. Fails if the file was cut.
bool annotations_seal(struct annotations *annotations, size_t row_count, GError **error);

bool annotations_row(const struct annotations *annotations, size_t row, struct row_details *details,
                     GError **error);

// Adds the `#b` lines to the profile's cohorts and live variances. `samples` is by row.
bool annotations_add_cohorts(const struct annotations *annotations, const uint32_t *samples,
                             size_t row_count, GError **error);
