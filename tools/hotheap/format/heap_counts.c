#include "format/heap_counts.h"

#include <math.h>

static bool take_pair(struct span *text, struct heap_pair *pair) {
    *pair = (struct heap_pair){0};
    return span_take_number(text, &pair->objects) && span_take(text, ":") &&
           span_take_number(text, &pair->bytes);
}

bool heap_counts_take(struct span *text, struct heap_counts *counts) {
    return take_pair(text, &counts->live) && span_take(text, "[") &&
           take_pair(text, &counts->allocated) && span_take(text, "]");
}

double heap_sample_weight(double size, double interval) {
    return interval > 1 && size > 0 ? -1 / expm1(-MAX(size, 1) / interval) : 1;
}

void heap_pair_unsample(struct heap_pair *pair, double interval) {
    if (interval <= 1 || pair->objects < 1)
        return;
    double size = pair->bytes / pair->objects, weight = heap_sample_weight(size, interval);
    pair->objects_variance = pair->objects * weight * (weight - 1);
    pair->bytes_variance = pair->objects_variance * size * size;
    pair->objects = rint(pair->objects * weight);
    pair->bytes = rint(pair->bytes * weight);
}

void heap_columns_init(struct profile *profile, uint64_t interval, struct heap_columns *live,
                       struct heap_columns *allocated) {
    profile->info.kind = PROFILE_HEAP;
    if (interval > 1) {
        g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT, interval);
        profile->info.sampling = intern(text);
    }
    if (allocated) {
        allocated->objects = profile_column(profile, COLUMN_ALLOC_OBJECTS, UNIT_COUNT);
        allocated->bytes = profile_column(profile, COLUMN_ALLOC_SPACE, UNIT_BYTES);
    }
    live->objects = profile_column(profile, COLUMN_INUSE_OBJECTS, UNIT_COUNT);
    live->bytes = profile_column(profile, COLUMN_INUSE_SPACE, UNIT_BYTES);
    profile->default_column = live->bytes;
}

void heap_columns_add(const struct heap_columns *columns, uint32_t sample,
                      const struct heap_pair *pair) {
    column_add(columns->objects, sample, pair->objects, pair->objects_variance);
    column_add(columns->bytes, sample, pair->bytes, pair->bytes_variance);
}
