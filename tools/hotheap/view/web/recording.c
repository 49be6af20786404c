#include "view/web/recording.h"

#include <float.h>

#include "analyze/memo.h"
#include "view/text.h"

static GArray *new_changes(void) {
    return g_array_new(FALSE, FALSE, sizeof(struct change));
}

static struct track new_track(void) {
    return (struct track){new_changes(), g_array_new(FALSE, FALSE, sizeof(guint)), new_changes()};
}

static void clear_track(struct track *track) {
    g_array_unref(track->changes);
    g_array_unref(track->dump_ends);
    g_array_unref(track->latest);
}

static void free_column(gpointer data) {
    struct recorded_column *column = data;
    clear_track(&column->values);
    clear_track(&column->variances);
    g_free(column);
}

struct recording *recording_new(struct catalog *catalog, bool is_compared) {
    struct recording *recording = g_new(struct recording, 1);
    *recording = (struct recording){.catalog = catalog,
                                    .columns = g_ptr_array_new_with_free_func(free_column),
                                    .dumps = g_array_new(FALSE, FALSE, sizeof(struct profile_info)),
                                    .notes = g_ptr_array_new(),
                                    .importance = memo_new(float),
                                    .keeps_births = is_compared};
    return recording;
}

void recording_free(struct recording *recording) {
    g_ptr_array_unref(recording->columns);
    g_array_unref(recording->dumps);
    g_ptr_array_unref(recording->notes);
    g_array_unref(recording->importance);
    g_free(recording);
}

static uint64_t key_of(const struct change *change) {
    return (uint64_t)change->birth << 32 | change->sample;
}

static int compare_changes(gconstpointer a, gconstpointer b) {
    return (key_of(a) > key_of(b)) - (key_of(a) < key_of(b));
}

// Takes the next dump, which is sorted and may have a key several times.
static void advance(struct track *track, GArray *next) {
    const struct change *old = (void *)track->latest->data, *new = (void *)next->data;
    guint old_count = track->latest->len, i = 0, j = 0;
    while (i < old_count || j < next->len) {
        bool old_first = j == next->len || (i < old_count && key_of(&old[i]) < key_of(&new[j]));
        struct change change = old_first ? old[i] : new[j];
        for (change.amount = 0; j < next->len && key_of(&new[j]) == key_of(&change); j++)
            change.amount += new[j].amount;
        for (; i < old_count && key_of(&old[i]) == key_of(&change); i++)
            change.amount -= old[i].amount;
        if (change.amount != 0)
            g_array_append_val(track->changes, change);
    }
    g_array_append_val(track->dump_ends, track->changes->len);
    g_array_unref(track->latest);
    track->latest = next;
}

static GArray *list_samples(const double *amounts, uint32_t length) {
    GArray *list = g_array_set_size(new_changes(), amounts ? length : 0);
    guint count = 0;
    for (uint32_t sample = 0; sample < list->len; sample++)
        if (amounts[sample] != 0)
            g_array_index(list, struct change, count++) =
                (struct change){0, sample, amounts[sample]};
    return g_array_set_size(list, count);
}

static GArray *list_cohorts(const GArray *cohorts, bool bytes) {
    GArray *list = g_array_set_size(new_changes(), cohorts->len);
    for (guint i = 0; i < cohorts->len; i++) {
        const struct cohort *cohort = &g_array_index(cohorts, struct cohort, i);
        g_array_index(list, struct change, i) =
            (struct change){cohort->generation, cohort->sample,
                            bytes ? cohort->bytes_variance : cohort->objects_variance};
    }
    g_array_sort(list, compare_changes);
    return list;
}

static void raise_importance(struct recording *recording, const GArray *list) {
    const struct change *entries = (void *)list->data;
    float *importance = memo_cover(recording->importance, recording->catalog->sample_count);
    double whole = 0;
    for (guint i = 0; i < list->len; i++)
        whole += fabs(entries[i].amount);
    for (guint i = 0; i < list->len; i++) {
        float share = MAX(fabs(entries[i].amount) / whole, FLT_MIN);
        importance[entries[i].sample] = MAX(importance[entries[i].sample], share);
    }
}

void recording_favour(struct recording *recording, const struct measure *measure) {
    g_autoptr(GArray) list = new_changes();
    for (uint32_t sample = 0; sample < measure->length; sample++)
        if (!amount_is_zero(measure->samples[sample]))
            g_array_append_vals(list, &(struct change){0, sample, measure->samples[sample].value},
                                1);
    raise_importance(recording, list);
}

static void add_columns(struct recording *recording, const struct profile *profile) {
    for (uint32_t i = 0; i < profile->column_count; i++) {
        const struct column *source = profile->columns[i];
        if (source->auxiliary)
            continue;
        struct recorded_column column = {
            .name = source->name,
            .unit = source->unit,
            .title = text_measure_name(&(struct measure){.name = source->name}),
            .live = g_str_has_prefix(source->name, "inuse_"),
            .values = new_track(),
            .variances = new_track()};
        g_ptr_array_add(recording->columns, g_memdup2(&column, sizeof column));
    }
}

void recording_add(struct recording *recording, const struct profile *profile) {
    if (recording->dumps->len == 0)
        add_columns(recording, profile);
    g_array_append_val(recording->dumps, profile->info);
    for (guint i = 0; i < profile->notes->len; i++) {
        gpointer note = (gpointer)g_intern_string(profile->notes->pdata[i]);
        if (!g_ptr_array_find(recording->notes, note, NULL))
            g_ptr_array_add(recording->notes, note);
    }

    for (guint i = recording->columns->len; i-- > 0;) {
        struct recorded_column *column = recording->columns->pdata[i];
        const struct column *source = profile_find_column(profile, column->name);
        if (!source || source->unit != column->unit) {
            g_ptr_array_remove_index(recording->columns, i);
            continue;
        }
        advance(&column->values, list_samples(source->values, source->length));
        advance(&column->variances,
                column->live && recording->keeps_births && profile->cohorts->len > 0
                    ? list_cohorts(profile->cohorts, g_str_equal(column->unit, UNIT_BYTES))
                    : list_samples(source->variances, source->length));
        raise_importance(recording, column->values.latest);
    }
}

double recording_largest_share(const struct recorded_column *column, const bool *marked) {
    const struct track *track = &column->values;
    double part = 0, whole = 0, largest = 0;
    for (guint dump = 0, i = 0; dump < track->dump_ends->len; dump++) {
        for (; i < g_array_index(track->dump_ends, guint, dump); i++) {
            const struct change *change = &g_array_index(track->changes, struct change, i);
            whole += change->amount;
            part += marked[change->sample] ? change->amount : 0;
        }
        if (whole >= 0.5)
            largest = MAX(largest, part / whole);
    }
    return largest;
}
