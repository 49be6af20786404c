#include "analyze/churn.h"

static double value(const struct column *column, uint32_t sample) {
    return column ? column_value(column, sample) : 0;
}

struct churn *churn_new(struct tree *tree, const struct profile *profile, bool by_site) {
    const struct column *objects = profile_find_column(profile, COLUMN_ALLOC_OBJECTS);
    const struct column *bytes = profile_find_column(profile, COLUMN_ALLOC_SPACE);
    const struct column *live = profile_find_column(profile, COLUMN_INUSE_OBJECTS);
    const struct column *timed = profile_find_column(profile, COLUMN_TIMED_OBJECTS);
    const struct column *lifetime = profile_find_column(profile, COLUMN_LIFETIME);
    const struct column *short_lived = profile_find_column(profile, COLUMN_SHORT_LIVED);

    uint32_t count = profile->catalog->sample_count;
    g_autofree uint32_t *nodes = g_new0(uint32_t, count);
    for (uint32_t sample = 0; sample < count; sample++)
        for (uint32_t i = 0; i < profile->column_count && !nodes[sample]; i++)
            if (column_value(profile->columns[i], sample) != 0)
                nodes[sample] = tree_sample_node(tree, sample);

    struct churn *sums = g_new0(struct churn, by_site ? tree->site_count : tree->node_count);
    for (uint32_t sample = 0; sample < count; sample++) {
        struct churn *sum = &sums[by_site ? tree->nodes[nodes[sample]].site : nodes[sample]];
        sum->objects += value(objects, sample);
        sum->bytes += value(bytes, sample);
        sum->live_objects += value(live, sample);
        sum->timed_objects += value(timed, sample);
        sum->lifetime_ns += value(lifetime, sample);
        sum->short_lived_objects += value(short_lived, sample);
    }
    return sums;
}
