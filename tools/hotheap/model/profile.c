#include "model/profile.h"

#include <string.h>

const char *const memory_part_names[MEMORY_PART_COUNT] = {"rss",      "live",       "rounding",
                                                          "cached",   "fragmented", "metadata",
                                                          "profiler", "anonymous",  "files"};

struct profile *profile_new(struct catalog *catalog) {
    struct profile *profile = g_new0(struct profile, 1);
    profile->catalog = catalog ? catalog_ref(catalog) : catalog_new();
    profile->cohorts = g_array_new(false, false, sizeof(struct cohort));
    profile->notes = g_ptr_array_new();
    return profile;
}

void profile_free(struct profile *profile) {
    if (!profile)
        return;
    for (uint32_t i = 0; i < profile->column_count; i++) {
        g_free(profile->columns[i]->values);
        g_free(profile->columns[i]->variances);
        g_free(profile->columns[i]);
    }
    g_free(profile->columns);
    g_array_unref(profile->cohorts);
    g_ptr_array_unref(profile->notes);
    catalog_unref(profile->catalog);
    g_free(profile);
}

struct column *profile_find_column(const struct profile *profile, const char *name) {
    for (uint32_t i = 0; i < profile->column_count; i++)
        if (g_str_equal(profile->columns[i]->name, name))
            return profile->columns[i];
    return NULL;
}

struct column *profile_column(struct profile *profile, const char *name, const char *unit) {
    struct column *column = profile_find_column(profile, name);
    if (column)
        return column;
    column = g_new0(struct column, 1);
    column->name = intern(name);
    column->unit = intern(unit);
    profile->columns = g_renew(struct column *, profile->columns, profile->column_count + 1);
    profile->columns[profile->column_count++] = column;
    if (!profile->default_column)
        profile->default_column = column;
    return column;
}

void profile_note(struct profile *profile, const char *format, ...) {
    enum { MAX_NOTES = 100 }; // more would bury the report that they go with
    if (profile->notes->len >= MAX_NOTES)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const char *note = intern(text);
    if (!g_ptr_array_find(profile->notes, note, NULL))
        g_ptr_array_add(profile->notes, (void *)note);
}

#define KEEP_IF_EQUAL(field) later->field = later->field == earlier->field ? later->field : 0

void profile_info_merge(struct profile_info *later, const struct profile_info *earlier) {
    if (earlier->file_count == 0)
        return;
    later->file_count += earlier->file_count;
    later->path = earlier->path;
    later->run = NULL;
    later->generation = 0;
    KEEP_IF_EQUAL(kind);
    KEEP_IF_EQUAL(format);
    KEEP_IF_EQUAL(program);
    KEEP_IF_EQUAL(host);
    KEEP_IF_EQUAL(reason);
    KEEP_IF_EQUAL(sampling);
    KEEP_IF_EQUAL(clock);
    KEEP_IF_EQUAL(pid);
    KEEP_IF_EQUAL(dump);
    KEEP_IF_EQUAL(depth);
    KEEP_IF_EQUAL(period_ns);
    if (earlier->start_ns && (!later->start_ns || earlier->start_ns < later->start_ns))
        later->start_ns = earlier->start_ns;
    later->time_ns = MAX(later->time_ns, earlier->time_ns);
    later->cpu_time_ns += earlier->cpu_time_ns;
    later->lost_samples += earlier->lost_samples;
    for (int part = 0; part < MEMORY_PART_COUNT; part++)
        later->memory[part] += earlier->memory[part];
}

// Only the part in use is cleared, so spare capacity costs no resident memory.
static void extend(double **numbers, const struct column *column, uint32_t length,
                   uint32_t capacity) {
    if (capacity != column->capacity)
        *numbers = g_renew(double, *numbers, capacity);
    memset(*numbers + column->length, 0, (length - column->length) * sizeof(double));
}

static void cover(struct column *column, uint32_t sample) {
    enum { STEP = 256 };
    uint32_t length = sample + 1;
    uint32_t capacity = length <= column->capacity ? column->capacity : length + length / 2 + STEP;
    extend(&column->values, column, length, capacity);
    if (column->variances)
        extend(&column->variances, column, length, capacity);
    column->length = length;
    column->capacity = capacity;
}

void column_add(struct column *column, uint32_t sample, double value, double variance) {
    if (sample >= column->length)
        cover(column, sample);
    column->values[sample] += value;
    if (variance == 0)
        return;
    if (!column->variances)
        column->variances = g_new0(double, column->capacity);
    column->variances[sample] += variance;
}

double column_total(const struct column *column) {
    double total = 0;
    for (uint32_t sample = 0; sample < column->length; sample++)
        total += column->values[sample];
    return total;
}
