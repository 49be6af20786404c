#include "analyze/leaks.h"

#include "analyze/growth.h"
#include "analyze/memo.h"
#include "analyze/table.h"

// One stack's course. Only stacks that were live in some dump have one.
struct track {
    uint32_t node;
    uint32_t sample; // the largest that it ever had
    double sample_value;
    struct amount now; // in the dump being added
    double inherited;  // the part of its variance that is as old as the first dump
    struct amount first, last;
    double points[TREND_POINTS];
};

struct leaks_state {
    struct tree *tree;
    uint32_t added;
    struct profile_info first;
    GArray *tracks;
    GArray *track_of; // by node: 1 + its place in `tracks`
    struct track all;
    struct amount allocated; // by the dump added last
    double grain;
};

static void clear_leak(gpointer leak) {
    g_array_unref(((struct leak *)leak)->stacks);
}

struct leaks *leaks_new(struct tree *tree, uint32_t dump_count) {
    struct leaks *leaks = g_new0(struct leaks, 1);
    leaks->dump_count = dump_count;
    leaks->point_count = MIN(dump_count, TREND_POINTS);
    leaks->found = g_array_new(FALSE, FALSE, sizeof(struct leak));
    g_array_set_clear_func(leaks->found, clear_leak);
    leaks->state = g_new0(struct leaks_state, 1);
    leaks->state->tree = tree;
    leaks->state->tracks = memo_new(struct track);
    leaks->state->track_of = memo_new(uint32_t);
    return leaks;
}

void leaks_free(struct leaks *leaks) {
    if (!leaks)
        return;
    g_array_unref(leaks->found);
    measure_free(leaks->measure);
    g_array_unref(leaks->state->tracks);
    g_array_unref(leaks->state->track_of);
    g_free(leaks->state);
    g_free(leaks);
}

static struct track *find_track(struct leaks_state *state, uint32_t sample) {
    uint32_t node = tree_sample_node(state->tree, sample);
    uint32_t *track_of = memo_cover(state->track_of, state->tree->node_count);
    if (!track_of[node])
        track_of[node] = g_array_append_vals(state->tracks, &(struct track){.node = node}, 1)->len;
    return &g_array_index(state->tracks, struct track, track_of[node] - 1);
}

static void add_sample(struct track *track, uint32_t sample, struct amount amount) {
    amount_add(&track->now, amount);
    if (fabs(amount.value) > track->sample_value) {
        track->sample = sample;
        track->sample_value = fabs(amount.value);
    }
}

// Blocks that the first dump has and that are still live cancel out of the growth.
static void cancel_inherited(struct leaks_state *state) {
    for (guint i = 0; i < state->tracks->len; i++) {
        struct track *track = &g_array_index(state->tracks, struct track, i);
        double shared = MIN(track->inherited, track->first.variance);
        track->now.variance -= 2 * shared;
        state->all.now.variance -= 2 * shared;
        track->inherited = 0;
    }
}

static uint32_t point_of(const struct leaks *leaks, uint32_t dump) {
    return (uint64_t)dump * leaks->point_count / leaks->dump_count;
}

static void advance(const struct leaks *leaks, struct track *track, bool hold) {
    uint32_t dump = leaks->state->added, point = point_of(leaks, dump);
    if (!hold)
        track->last = track->now;
    if (dump == 0)
        track->first = track->last;
    if (dump == 0 || point != point_of(leaks, dump - 1) || track->last.value < track->points[point])
        track->points[point] = track->last.value;
    track->now = (struct amount){0};
}

// What is released only as the program ends was a leak for as long as it ran, so a site that
// shrinks in the dump at exit keeps the values that it had.
static void advance_tracks(const struct leaks *leaks, bool at_exit) {
    const struct tree *tree = leaks->state->tree;
    struct track *tracks = (void *)leaks->state->tracks->data;
    guint count = leaks->state->tracks->len;
    g_autofree double *change = at_exit ? g_new0(double, tree->site_count) : NULL;
    for (guint i = 0; at_exit && i < count; i++)
        change[tree->nodes[tracks[i].node].site] += tracks[i].now.value - tracks[i].last.value;
    for (guint i = 0; i < count; i++)
        advance(leaks, &tracks[i], at_exit && change[tree->nodes[tracks[i].node].site] < 0);
}

// A sample that stands for W adds about W to what was allocated and W * W to its variance, so the
// ratio of the two increases tells how coarse the sampling has become.
static void follow_grain(struct leaks *leaks, const struct profile *dump, const char *unit) {
    struct leaks_state *state = leaks->state;
    const struct column *column = profile_find_column(
        dump, g_str_equal(unit, UNIT_BYTES) ? COLUMN_ALLOC_SPACE : COLUMN_ALLOC_OBJECTS);
    struct amount now = {0}, before = state->allocated;
    for (uint32_t i = 0; column && i < column->length; i++)
        amount_add(&now, (struct amount){column->values[i], column_variance(column, i), 0});
    if (4 * state->added >= 3 * leaks->dump_count && now.value > before.value)
        state->grain =
            MAX(state->grain, (now.variance - before.variance) / (now.value - before.value));
    state->allocated = now;
}

void leaks_add(struct leaks *leaks, const struct profile *dump, const struct measure *measure) {
    struct leaks_state *state = leaks->state;
    const struct profile_info *info = &dump->info;
    if (state->added == 0)
        state->first = *info;
    g_autofree double *shared = measure_inherited_variances(dump, &state->first, measure->name);
    for (uint32_t sample = 0; sample < measure->length; sample++) {
        if (measure->samples[sample].value == 0)
            continue;
        struct track *track = find_track(state, sample);
        track->inherited += shared ? shared[sample] : 0;
        add_sample(track, sample, measure->samples[sample]);
        add_sample(&state->all, sample, measure->samples[sample]);
    }
    cancel_inherited(state);

    bool at_exit = state->added >= 2 && profile_is_of_exit(info);
    advance_tracks(leaks, at_exit);
    advance(leaks, &state->all, at_exit && state->all.now.value < state->all.last.value);

    follow_grain(leaks, dump, measure->unit);
    state->added++;
    bool timed = state->first.time_ns && info->time_ns > state->first.time_ns;
    leaks->seconds = timed ? (info->time_ns - state->first.time_ns) / 1e9 : 0;
    leaks->highest = MAX(leaks->highest, measure->total.value);
    leaks->name = measure->name;
    leaks->unit = measure->unit;
}

static struct trend trend_of(const struct leaks *leaks, const struct track *track) {
    struct amount first = leaks->dump_count > 1 ? track->first : (struct amount){0};
    // A stack whose first dump caught a start-up burst is measured from the trough after it.
    if (track->node != ROOT_NODE && first.value > track->last.value)
        for (uint32_t i = 0; i <= leaks->point_count / GROWTH_START_UP_DIVISOR; i++)
            first.value = MIN(first.value, track->points[i]);
    struct trend trend = {.growth = {track->last.value - first.value,
                                     MAX(track->last.variance + first.variance, 0), first.value}};
    memcpy(trend.points, track->points, sizeof trend.points);
    return trend;
}

static void add_trend(struct trend *sum, const struct trend *part) {
    amount_add(&sum->growth, part->growth);
    for (int i = 0; i < TREND_POINTS; i++)
        sum->points[i] += part->points[i];
}

static int compare_stacks(gconstpointer a, gconstpointer b) {
    return table_compare_values(((const struct leaking_stack *)a)->trend.growth.value,
                                ((const struct leaking_stack *)b)->trend.growth.value);
}

static int compare_leaks(gconstpointer a, gconstpointer b) {
    return table_compare_values(((const struct leak *)a)->trend.growth.value,
                                ((const struct leak *)b)->trend.growth.value);
}

static bool is_leak(const struct leaks *leaks, const struct trend *trend) {
    return leaks->dump_count == 1 ? trend->growth.value > 0
                                  : growth_is_leak(trend, leaks->point_count, leaks->state->grain);
}

static void add_stack(struct leaks *leaks, uint32_t *leak_of, const struct track *track) {
    const struct leaking_stack *stack =
        &(struct leaking_stack){track->node, trend_of(leaks, track)};
    uint32_t site = leaks->state->tree->nodes[stack->node].site;
    if (!leak_of[site]) {
        struct leak fresh = {.site = site, .stacks = g_array_new(FALSE, FALSE, sizeof *stack)};
        leak_of[site] = g_array_append_val(leaks->found, fresh)->len;
    }
    struct leak *leak = &g_array_index(leaks->found, struct leak, leak_of[site] - 1);
    add_trend(&leak->trend, &stack->trend);
    amount_add(&leaks->leaked, stack->trend.growth);
    leaks->measure->samples[track->sample] = stack->trend.growth;
    if (stack->trend.growth.value > 0)
        g_array_append_vals(leak->stacks, stack, 1);
}

static struct frame line_of(const struct leaks_state *state, uint32_t node) {
    uint32_t place = g_array_index(state->track_of, uint32_t, node) - 1;
    return tree_sample_line(state->tree, g_array_index(state->tracks, struct track, place).sample);
}

// Each stack is judged alone. Then the other stacks of each site are judged together, since a leak
// that is spread over many stacks may rise only once in each.
void leaks_finish(struct leaks *leaks) {
    const struct tree *tree = leaks->state->tree;
    const GArray *tracks = leaks->state->tracks;
    g_autofree uint32_t *leak_of = g_new0(uint32_t, tree->site_count);
    g_autofree struct trend *rest = g_new0(struct trend, tree->site_count);
    g_autofree bool *taken = g_new0(bool, tracks->len);
    leaks->measure = g_new(struct measure, 1);
    *leaks->measure =
        (struct measure){.name = leaks->name,
                         .unit = leaks->unit,
                         .is_change = true,
                         .scale = 1,
                         .length = tree->catalog->sample_count,
                         .samples = g_new0(struct amount, tree->catalog->sample_count)};
    for (guint i = 0; i < tracks->len; i++) {
        const struct track *track = &g_array_index(tracks, struct track, i);
        struct trend trend = trend_of(leaks, track);
        taken[i] = is_leak(leaks, &trend);
        if (taken[i])
            add_stack(leaks, leak_of, track);
        else
            add_trend(&rest[tree->nodes[track->node].site], &trend);
    }

    g_autofree bool *rest_leaks = g_new0(bool, tree->site_count);
    for (uint32_t site = 1; site < tree->site_count; site++)
        rest_leaks[site] = is_leak(leaks, &rest[site]);
    for (guint i = 0; i < tracks->len; i++) {
        const struct track *track = &g_array_index(tracks, struct track, i);
        if (!taken[i] && rest_leaks[tree->nodes[track->node].site])
            add_stack(leaks, leak_of, track);
    }

    for (guint i = 0; i < leaks->found->len; i++) {
        struct leak *leak = &g_array_index(leaks->found, struct leak, i);
        g_array_sort(leak->stacks, compare_stacks);
        leak->line =
            line_of(leaks->state, g_array_index(leak->stacks, struct leaking_stack, 0).node);
    }
    g_array_sort(leaks->found, compare_leaks);
    leaks->measure->total = leaks->leaked;
    leaks->all = trend_of(leaks, &leaks->state->all);
}
