// The one in-memory profile: columns of numbers over the samples of a catalog, and what is known
// about where they came from. Strings are interned, as in the catalog.
#pragma once

#include "model/catalog.h"

// Heap profiles have these columns, and default to COLUMN_INUSE_SPACE.
#define COLUMN_ALLOC_OBJECTS "alloc_objects"
#define COLUMN_ALLOC_SPACE "alloc_space"
#define COLUMN_INUSE_OBJECTS "inuse_objects"
#define COLUMN_INUSE_SPACE "inuse_space"
// Our dumps add these auxiliary ones: the freed blocks whose lifetime was measured, the sum of
// those lifetimes, and how many of them were under a millisecond.
#define COLUMN_TIMED_OBJECTS "timed_objects"
#define COLUMN_LIFETIME "lifetime"
#define COLUMN_SHORT_LIVED "short_lived_objects"
// CPU profiles have these, and default to COLUMN_CPU. Folded stacks have only the first.
#define COLUMN_SAMPLES "samples"
#define COLUMN_CPU "cpu"

// profile.proto may bring other units.
#define UNIT_BYTES "bytes"
#define UNIT_COUNT "count"
#define UNIT_NANOSECONDS "nanoseconds"

struct column {
    const char *name, *unit;
    bool auxiliary;    // an ingredient of derived figures, not a value to offer or export
    uint32_t length;   // of both arrays; later samples of the catalog have the value 0
    double *values;    // by sample
    double *variances; // by sample; NULL while the whole column is exact
    uint32_t capacity;
};

// The part of a sample's live variance that comes from blocks first seen in one dump.
struct cohort {
    uint32_t sample, generation;
    double objects_variance, bytes_variance;
};

// A profile of perf events has a column for each.
enum profile_kind { PROFILE_OTHER, PROFILE_HEAP, PROFILE_CPU, PROFILE_EVENTS };

// Resident memory, then the parts that it splits into.
enum memory_part {
    MEMORY_RSS,
    MEMORY_LIVE,
    MEMORY_ROUNDING,
    MEMORY_CACHED,
    MEMORY_FRAGMENTED,
    MEMORY_METADATA,
    MEMORY_PROFILER,
    MEMORY_ANONYMOUS,
    MEMORY_FILES,
    MEMORY_PART_COUNT
};
extern const char *const memory_part_names[MEMORY_PART_COUNT]; // "rss", "live", ...

// Zero or NULL where the files do not say. After a merge, amounts are sums, the times span all
// files, and anything else on which the files disagree is cleared.
struct profile_info {
    enum profile_kind kind;
    uint32_t file_count;
    const char *path;   // of the first file
    const char *format; // such as "hotheap heap dump"
    const char *run;    // equal in files that share samples; cleared by any merge
    const char *program, *host, *reason, *sampling, *clock;
    uint64_t pid, dump, depth;
    uint64_t generation; // counts all heap dumps of a run, where `dump` counts the numbered files
    int64_t start_ns, time_ns; // since the epoch: profiling began; the file was written
    uint64_t period_ns;        // between CPU samples
    uint64_t cpu_time_ns;      // by the process's own clock
    uint64_t lost_samples;
    uint64_t memory[MEMORY_PART_COUNT];
};

static inline bool profile_is_of_exit(const struct profile_info *info) {
    return info->reason && g_str_has_prefix(info->reason, "Exiting");
}

struct profile {
    struct catalog *catalog;
    struct column **columns; // each stays at its address
    uint32_t column_count;
    struct column *default_column;
    GArray *cohorts;  // struct cohort, in no order; empty unless info.run is set
    GPtrArray *notes; // strings: what the profile lacks, for every report to show
    // Those of the notes that tell of files which this machine lacks. They are not exported.
    const char *local_notes[2];
    struct profile_info info;
};

// An empty profile over `catalog`, which it keeps alive, or over a new one if that is NULL.
struct profile *profile_new(struct catalog *catalog);
void profile_free(struct profile *profile);
typedef struct profile Profile; // for g_autoptr(Profile)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

// The column of that name, added if it is new. The first one added is the default.
struct column *profile_column(struct profile *profile, const char *name, const char *unit);
struct column *profile_find_column(const struct profile *profile, const char *name); // or NULL

// Adds a note, unless the profile has it already.
void profile_note(struct profile *profile, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Folds the facts of an earlier file into those of a later one.
void profile_info_merge(struct profile_info *later, const struct profile_info *earlier);

void column_add(struct column *column, uint32_t sample, double value, double variance);
double column_total(const struct column *column);

static inline double column_value(const struct column *column, uint32_t sample) {
    return sample < column->length ? column->values[sample] : 0;
}

static inline double column_variance(const struct column *column, uint32_t sample) {
    return column->variances && sample < column->length ? column->variances[sample] : 0;
}
