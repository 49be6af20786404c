// How large allocations are and how long they live, which shows the churn that is worth removing.
#pragma once

#include "analyze/tree.h"

// Sums over every allocation so far. Only hotheap's own dumps have the last three.
struct churn {
    double objects, bytes, live_objects;
    double timed_objects, lifetime_ns, short_lived_objects;
};

// The churn of each stack, indexed by node, or with `by_site` of each site's own allocations.
// Adds every stack of the profile to the tree, so call it before weighing. Free it with g_free.
struct churn *churn_new(struct tree *tree, const struct profile *profile, bool by_site);

// Each of these is NaN where the profile cannot tell.
static inline double churn_mean_size(struct churn churn) {
    return churn.objects > 0 ? churn.bytes / churn.objects : NAN;
}

static inline double churn_mean_lifetime(struct churn churn) {
    return churn.timed_objects > 0 ? churn.lifetime_ns / churn.timed_objects : NAN;
}

// The part of all allocations that were freed within a millisecond.
static inline double churn_short_lived_share(struct churn churn) {
    if (churn.timed_objects <= 0 || churn.objects <= 0)
        return NAN;
    double freed = 1 - churn.live_objects / churn.objects;
    return freed * churn.short_lived_objects / churn.timed_objects;
}
