#include "analyze/measure.h"

// Finds a column by the name that a user typed, or says which ones there are.
static const struct column *find_column(const struct profile *profile, const char *name,
                                        GError **error) {
    g_autoptr(GString) offered = g_string_new(NULL);
    for (uint32_t i = 0; i < profile->column_count; i++) {
        const struct column *column = profile->columns[i];
        if (g_ascii_strcasecmp(column->name, name) == 0)
            return column;
        if (!column->auxiliary)
            g_string_append_printf(offered, "%s%s", offered->len ? ", " : "", column->name);
    }
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL, "%s has no value '%s'; it has %s",
                profile->info.path ? profile->info.path : "the profile", name, offered->str);
    return NULL;
}

static bool counts_live_blocks(const char *column) {
    return g_str_equal(column, COLUMN_INUSE_SPACE) || g_str_equal(column, COLUMN_INUSE_OBJECTS);
}

double *measure_inherited_variances(const struct profile *later, const struct profile_info *earlier,
                                    const char *column) {
    if (!earlier->run || earlier->run != later->info.run || !earlier->generation ||
        !later->info.generation || !counts_live_blocks(column))
        return NULL;
    double *inherited = g_new0(double, later->catalog->sample_count);
    bool bytes = g_str_equal(column, COLUMN_INUSE_SPACE);
    for (guint i = 0; i < later->cohorts->len; i++) {
        const struct cohort *cohort = &g_array_index(later->cohorts, struct cohort, i);
        if (cohort->generation <= earlier->generation)
            inherited[cohort->sample] += bytes ? cohort->bytes_variance : cohort->objects_variance;
    }
    return inherited;
}

// By sample, the covariance of a column in two profiles: the variance of what both have sampled.
// NULL if they share nothing. Free it with g_free.
static double *shared_variances(const struct profile *a, const struct profile *b,
                                const struct column *column_a, const struct column *column_b) {
    if (!a->info.run || a->info.run != b->info.run)
        return NULL;
    bool live = counts_live_blocks(column_a->name);
    double *shared = !live ? g_new(double, a->catalog->sample_count)
                     : a->info.generation > b->info.generation
                         ? measure_inherited_variances(a, &b->info, column_a->name)
                         : measure_inherited_variances(b, &a->info, column_a->name);
    // A running total holds every sample that it held before. Live samples may be missing from the
    // earlier file, if that was exported with a filter.
    for (uint32_t i = 0; shared && i < a->catalog->sample_count; i++) {
        double most = MIN(column_variance(column_a, i), column_variance(column_b, i));
        shared[i] = live ? MIN(shared[i], most) : most;
    }
    return shared;
}

static void subtract(struct measure *measure, const struct column *old, const double *shared) {
    double scale = measure->scale;
    for (uint32_t i = 0; i < measure->length; i++) {
        struct amount *amount = &measure->samples[i];
        double variance = scale * scale * amount->variance + column_variance(old, i) -
                          (shared ? 2 * scale * shared[i] : 0);
        amount->base = column_value(old, i);
        amount->value = scale * amount->value - amount->base;
        amount->variance = MAX(variance, 0);
    }
}

struct measure *measure_new(const struct profile *profile, const struct profile *base,
                            const char *name, bool normalize, GError **error) {
    if (!name && !profile->default_column) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL, "the profile has no values");
        return NULL;
    }
    const struct column *column =
        name ? find_column(profile, name, error) : profile->default_column;
    if (!column)
        return NULL;
    const struct column *old = base ? find_column(base, column->name, error) : NULL;
    if (base && !old) {
        g_prefix_error(error, "the profiles are of different kinds: ");
        return NULL;
    }
    if (old && old->unit != column->unit) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
                    "'%s' is in %s in one profile and in %s in the other", column->name, old->unit,
                    column->unit);
        return NULL;
    }

    struct measure *measure = g_new(struct measure, 1);
    *measure = (struct measure){.name = column->name,
                                .unit = column->unit,
                                .is_change = base != NULL,
                                .is_wall_time = g_str_equal(column->name, COLUMN_CPU) &&
                                                g_strcmp0(profile->info.clock, "wall") == 0,
                                .scale = 1,
                                .length = MAX(column->length, old ? old->length : 0)};
    measure->samples = g_new(struct amount, measure->length);
    for (uint32_t i = 0; i < measure->length; i++)
        measure->samples[i] =
            (struct amount){column_value(column, i), column_variance(column, i), 0};
    if (old) {
        if (normalize && column_total(column) != 0)
            measure->scale = column_total(old) / column_total(column);
        g_autofree double *shared = shared_variances(profile, base, column, old);
        subtract(measure, old, shared);
    }
    for (uint32_t i = 0; i < measure->length; i++)
        amount_add(&measure->total, measure->samples[i]);
    return measure;
}

void measure_free(struct measure *measure) {
    if (measure)
        g_free(measure->samples);
    g_free(measure);
}
