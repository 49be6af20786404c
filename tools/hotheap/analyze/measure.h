// The one number for each sample that a report is about: a column, or its change between two
// profiles. Every analysis takes a measure, and so serves for differences too.
#pragma once

#include <math.h>

#include "model/profile.h"

struct amount {
    double value;    // of a change: new less old
    double variance; // of `value`, from sampling
    double base;     // of a change: the old value
};

struct measure {
    const char *name, *unit; // the column's
    bool is_change;
    bool is_wall_time; // the column of CPU time holds time by the wall clock
    double scale;      // what the new profile was multiplied by; 1 unless normalized
    struct amount total;
    double unfiltered; // the total before filters, if the caller knows that they took some away
    uint32_t length;
    struct amount *samples; // by sample of the catalog; later samples are 0
};

// Measures the column `name`, or the default one for NULL. With a `base` over the same catalog it
// measures the change from there, and `normalize` first scales `profile` to the base's total.
// Fails if either lacks the column. The measure does not refer to the profiles afterwards.
struct measure *measure_new(const struct profile *profile, const struct profile *base,
                            const char *name, bool normalize, GError **error);
void measure_free(struct measure *measure);
typedef struct measure Measure;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Measure, measure_free)

// By sample, the part of a live column's variance that comes from blocks which an earlier dump of
// the same run had sampled already. NULL if there is no such tie. Free it with g_free.
double *measure_inherited_variances(const struct profile *later, const struct profile_info *earlier,
                                    const char *column);

static inline void amount_add(struct amount *sum, struct amount part) {
    sum->value += part.value;
    sum->variance += part.variance;
    sum->base += part.base;
}

// Whether there is nothing to show, before or after.
static inline bool amount_is_empty(struct amount amount) {
    return amount.value == 0 && amount.base == 0;
}

// Whether the value shows as 0. Scaling leaves crumbs where a change should cancel.
static inline bool amount_is_zero(struct amount amount) {
    return fabs(amount.value) < 0.5;
}

// Half the width of the 95% interval.
static inline double amount_error(struct amount amount) {
    return 1.96 * sqrt(amount.variance);
}

// Whether sampling alone could have made the value.
static inline bool amount_is_noise(struct amount amount) {
    return amount.variance > 0 && fabs(amount.value) <= amount_error(amount);
}
