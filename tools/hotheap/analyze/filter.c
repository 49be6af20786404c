#include "analyze/filter.h"

#include "analyze/memo.h"
#include "analyze/wrappers.h"

enum pattern { FOCUS, IGNORE, HIDE, SHOW, SHOW_FROM, PRUNE_FROM, THREAD, LABEL, COMMAND, PATTERNS };
enum { FRAME_PATTERNS = THREAD };
enum { UNKNOWN = 0, DROPPED = UINT32_MAX };

// What the frame patterns make of one location.
struct verdict {
    bool known;
    uint8_t matched; // a bit for each pattern
    // What is left of it, or NO_LOCATION: [whether --show-from first matches here][whether the
    // stack is pruned here].
    uint32_t left[2][2];
    bool prunes[2]; // by the first of those
};

// What they make of the stack that ends at one node.
struct outcome {
    uint32_t node, pruned_node;
    bool pruned;
    uint8_t matched;
};

struct filter {
    GRegex *patterns[PATTERNS];
    bool tries_paths[PATTERNS];
    bool reads_frames, no_inlines, folds, own;
    uint8_t matches_cut; // the bits of those of --focus and --ignore that name cut stacks
    uint64_t first_address, last_address;
    GArray *verdicts;       // by location
    GArray *outcomes;       // by node
    GArray *unfolded;       // by location: what is left without its wrappers; DROPPED for nothing
    GArray *twins;          // by node: the one that stands for all with its instructions and names
    GArray *twin_locations; // by location, likewise
    GArray *targets;        // by sample: 1 + the sample that it becomes, or DROPPED
};

static bool parse_addresses(struct filter *filter, const char *text, GError **error) {
    char *end;
    filter->first_address = g_ascii_strtoull(text, &end, 16);
    if (end > text && *end == '-' && g_ascii_isxdigit(end[1])) {
        uint64_t limit = g_ascii_strtoull(end + 1, &end, 16);
        filter->last_address = limit - 1;
        if (!*end && limit > filter->first_address)
            return true;
    }
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "'%s' is not an address range such as 0x401000-0x402000", text);
    return false;
}

GRegex *filter_pattern(const char *text, GError **error) {
    g_autoptr(GError) cause = NULL;
    GRegex *pattern = g_regex_new(text, G_REGEX_RAW, 0, &cause);
    if (cause)
        g_set_error_literal(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, cause->message);
    return pattern;
}

static bool compile(struct filter *filter, enum pattern which, const char *text, GError **error) {
    filter->patterns[which] = filter_pattern(text, error);
    if (!filter->patterns[which])
        return false;
    // Were every word tried on paths, `leak` would match all of a program built in ~/leak-hunt.
    filter->tries_paths[which] =
        g_regex_match_simple("/|\\.[a-z(\\[]|^\\W*lib", text, G_REGEX_RAW, 0);
    // The whole name, or `--ignore stack` would drop more than was meant.
    if ((which == FOCUS || which == IGNORE) && strstr(text, "cut stack"))
        filter->matches_cut |= g_regex_match(filter->patterns[which], CUT_STACK_NAME, 0, NULL)
                               << which;
    filter->reads_frames |= (int)which < FRAME_PATTERNS;
    return true;
}

struct filter *filter_new(const struct filter_options *options, GError **error) {
    struct filter *filter = g_new(struct filter, 1);
    *filter = (struct filter){.reads_frames = options->no_inlines,
                              .no_inlines = options->no_inlines,
                              .folds = !options->no_fold && !options->show,
                              .own = options->own,
                              .last_address = UINT64_MAX,
                              .verdicts = memo_new(struct verdict),
                              .outcomes = memo_new(struct outcome),
                              .unfolded = memo_new(uint32_t),
                              .twins = memo_new(uint32_t),
                              .twin_locations = memo_new(uint32_t),
                              .targets = memo_new(uint32_t)};
    const char *texts[PATTERNS] = {options->focus,  options->ignore,    options->hide,
                                   options->show,   options->show_from, options->prune_from,
                                   options->thread, options->label,     options->command};
    bool good = !options->addresses || parse_addresses(filter, options->addresses, error);
    for (enum pattern which = 0; good && which < PATTERNS; which++)
        good = !texts[which] || !*texts[which] || compile(filter, which, texts[which], error);
    if (!good)
        g_clear_pointer(&filter, filter_free);
    return filter;
}

void filter_free(struct filter *filter) {
    if (!filter)
        return;
    for (enum pattern which = 0; which < PATTERNS; which++)
        g_clear_pointer(&filter->patterns[which], g_regex_unref);
    g_array_unref(filter->verdicts);
    g_array_unref(filter->outcomes);
    g_array_unref(filter->unfolded);
    g_array_unref(filter->twins);
    g_array_unref(filter->twin_locations);
    g_array_unref(filter->targets);
    g_free(filter);
}

static bool matches(const struct filter *filter, enum pattern which, const char *text) {
    return text && g_regex_match(filter->patterns[which], text, 0, NULL);
}

static bool has(uint8_t matched, enum pattern which) {
    return matched >> which & 1;
}

// Whether the pattern was given and is not among those that matched.
static bool lacks(const struct filter *filter, uint8_t matched, enum pattern which) {
    return filter->patterns[which] && !has(matched, which);
}

static uint8_t match_frame(const struct filter *filter, const struct catalog *catalog,
                           const struct frame *frame, const char *module) {
    const struct function *function = &catalog->functions[frame->function];
    uint8_t matched = 0;
    for (int which = 0; which < FRAME_PATTERNS; which++) {
        if (!filter->patterns[which])
            continue;
        // A full name holds the types of the parameters, so a plain word is not tried on it.
        bool whole = strpbrk(g_regex_get_pattern(filter->patterns[which]), "<,") ||
                     strstr(g_regex_get_pattern(filter->patterns[which]), "\\(");
        if (matches(filter, which, function->short_name) ||
            (whole && matches(filter, which, function->full_name)) ||
            (filter->tries_paths[which] &&
             (matches(filter, which, frame->file) || matches(filter, which, module))))
            matched |= 1 << which;
    }
    return matched;
}

// The same instruction with only some of its frames, which must not point into the catalog.
static uint32_t with_frames(struct catalog *catalog, uint32_t id, const struct frame *frames,
                            uint32_t count) {
    struct location place = catalog->locations[id];
    if (count == place.frame_count)
        return id;
    return count ? catalog_named_location(catalog, &place, frames, count) : NO_LOCATION;
}

static struct verdict judge(const struct filter *filter, struct catalog *catalog, uint32_t id) {
    uint32_t count = catalog->locations[id].frame_count;
    const char *module = catalog->modules[catalog->locations[id].module].path;
    g_autofree uint8_t *matched = g_new(uint8_t, count);
    g_autofree struct frame *kept = g_new(struct frame, count);
    struct verdict verdict = {.known = true};
    uint32_t innermost_prune = 0, past_outermost_show = count;
    for (uint32_t i = 0; i < count; i++) {
        matched[i] = match_frame(filter, catalog, catalog_frames(catalog, id) + i, module);
        if (has(matched[i], PRUNE_FROM) && !has(verdict.matched, PRUNE_FROM))
            innermost_prune = i;
        if (has(matched[i], SHOW_FROM))
            past_outermost_show = i + 1;
        verdict.matched |= matched[i];
    }
    for (int starts = 0; starts < 2; starts++) {
        uint32_t end = starts ? past_outermost_show : count;
        verdict.prunes[starts] = has(verdict.matched, PRUNE_FROM) && innermost_prune < end;
        for (int pruned = 0; pruned < 2; pruned++) {
            uint32_t kept_count = 0;
            for (uint32_t i = pruned ? innermost_prune : 0; i < end; i++)
                if (!has(matched[i], HIDE) && !lacks(filter, matched[i], SHOW) &&
                    (!filter->no_inlines || i == count - 1))
                    kept[kept_count++] = catalog_frames(catalog, id)[i];
            verdict.left[starts][pruned] = with_frames(catalog, id, kept, kept_count);
        }
    }
    return verdict;
}

static uint32_t extend(struct catalog *catalog, uint32_t original, uint32_t parent,
                       uint32_t location) {
    if (location == NO_LOCATION)
        return parent;
    struct node node = catalog->nodes[original];
    bool same = node.parent == parent && node.location == location;
    return same ? original : catalog_node(catalog, parent, location);
}

// Finds the outcome of each node that is new since the last call.
static void follow_stacks(struct filter *filter, struct catalog *catalog) {
    uint32_t first = MAX(filter->outcomes->len, 1), end = catalog->node_count;
    struct outcome *outcomes = memo_cover(filter->outcomes, end);
    struct verdict *verdicts = memo_cover(filter->verdicts, catalog->location_count);
    for (uint32_t id = first; id < end; id++) {
        struct node node = catalog->nodes[id];
        struct verdict *verdict = &verdicts[node.location];
        if (!verdict->known)
            *verdict = judge(filter, catalog, node.location);
        struct outcome above = outcomes[node.parent], *outcome = &outcomes[id];
        *outcome = above;
        outcome->matched |= verdict->matched;
        if (lacks(filter, outcome->matched, SHOW_FROM))
            continue;
        bool starts = lacks(filter, above.matched, SHOW_FROM);
        outcome->node = extend(catalog, id, above.node, verdict->left[starts][false]);
        if (verdict->prunes[starts]) {
            outcome->pruned = true;
            outcome->pruned_node = extend(catalog, id, above.node, verdict->left[starts][true]);
        }
    }
}

static uint32_t without_wrappers(struct filter *filter, struct catalog *catalog, uint32_t id) {
    uint32_t *unfolded = memo_cover(filter->unfolded, catalog->location_count);
    if (unfolded[id] == UNKNOWN) {
        uint32_t wrappers = (filter->own ? wrappers_of_system : wrappers_at_leaf)(catalog, id);
        uint32_t count = catalog->locations[id].frame_count - wrappers;
        g_autofree struct frame *own =
            g_memdup2(catalog_frames(catalog, id) + wrappers, count * sizeof *own);
        unfolded[id] = count ? with_frames(catalog, id, own, count) : DROPPED;
    }
    return unfolded[id];
}

// A stack that is wrappers all the way keeps its outermost location; under --own it stays whole.
static uint32_t fold(struct filter *filter, struct catalog *catalog, uint32_t leaf) {
    uint32_t id = leaf;
    while (id != ROOT_NODE) {
        struct node node = catalog->nodes[id];
        uint32_t left = without_wrappers(filter, catalog, node.location);
        if (left != DROPPED)
            return extend(catalog, id, node.parent, left);
        if (node.parent == ROOT_NODE)
            break;
        id = node.parent;
    }
    return filter->own ? leaf : id;
}

// Time inside our library goes to the function that the program called, such as free.
static uint32_t fold_to_entry(struct catalog *catalog, uint32_t id) {
    uint32_t entry = ROOT_NODE;
    for (uint32_t at = id; wrappers_is_hotheap(catalog, catalog->nodes[at].location);
         at = catalog->nodes[at].parent)
        entry = at;
    struct node node = catalog->nodes[entry];
    uint32_t count = catalog->locations[node.location].frame_count;
    if (entry == ROOT_NODE || count == 0)
        return id;
    struct frame outermost = catalog_frames(catalog, node.location)[count - 1];
    return extend(catalog, entry, node.parent, with_frames(catalog, node.location, &outermost, 1));
}

// What two dumps share cancels only within one sample, so a stack must be the same node whether its
// names came with the file or were looked up.
static uint32_t twin_of(struct filter *filter, struct catalog *catalog, uint32_t leaf) {
    uint32_t first = MAX(filter->twins->len, 1), *twins = memo_cover(filter->twins, leaf + 1);
    uint32_t *locations = memo_cover(filter->twin_locations, catalog->location_count);
    for (uint32_t id = first; id <= leaf; id++) {
        struct node node = catalog->nodes[id];
        if (locations[node.location] == UNKNOWN)
            locations[node.location] = catalog_twin_location(catalog, node.location);
        twins[id] = extend(catalog, id, twins[node.parent], locations[node.location]);
    }
    return twins[leaf];
}

static bool key_passes(const struct filter *filter, enum pattern which, const char *text) {
    return !filter->patterns[which] || matches(filter, which, text);
}

static uint32_t find_target(struct filter *filter, struct profile *profile, uint32_t id) {
    struct catalog *catalog = profile->catalog;
    struct sample sample = catalog->samples[id];
    uint64_t address = catalog->locations[catalog->nodes[sample.node].location].address;
    if (address < filter->first_address || address > filter->last_address ||
        !key_passes(filter, THREAD, sample.thread) || !key_passes(filter, LABEL, sample.label) ||
        !key_passes(filter, COMMAND, sample.command))
        return DROPPED;

    bool pruned = false;
    if (filter->reads_frames) {
        struct outcome outcome = g_array_index(filter->outcomes, struct outcome, sample.node);
        outcome.matched |= sample.cut ? filter->matches_cut : 0;
        if (has(outcome.matched, IGNORE) || lacks(filter, outcome.matched, FOCUS) ||
            lacks(filter, outcome.matched, SHOW_FROM))
            return DROPPED;
        pruned = outcome.pruned;
        sample.node = pruned ? outcome.pruned_node : outcome.node;
        sample.cut &= !filter->patterns[SHOW_FROM];
    }
    if (!pruned && (filter->own || (filter->folds && profile->info.kind == PROFILE_HEAP)))
        sample.node = fold(filter, catalog, sample.node);
    else if (!pruned && filter->folds && profile->info.kind == PROFILE_CPU)
        sample.node = fold_to_entry(catalog, sample.node);
    if (profile->info.generation)
        sample.node = twin_of(filter, catalog, sample.node);
    bool same = sample.node == catalog->samples[id].node && sample.cut == catalog->samples[id].cut;
    return 1 + (same ? id : catalog_sample(catalog, &sample));
}

// All that moves is lifted before any is put down, since a target may itself be on the move.
static void move_values(struct column *column, const uint32_t *targets, const GArray *movers) {
    g_autofree struct {
        double value, variance;
    } *lifted = g_malloc0_n(movers->len, sizeof *lifted);
    for (guint i = 0; i < movers->len; i++) {
        uint32_t sample = g_array_index(movers, uint32_t, i);
        if (sample >= column->length)
            break;
        lifted[i].value = column->values[sample];
        lifted[i].variance = column_variance(column, sample);
        column->values[sample] = 0;
        if (column->variances)
            column->variances[sample] = 0;
    }
    for (guint i = 0; i < movers->len; i++) {
        uint32_t target = targets[g_array_index(movers, uint32_t, i)];
        if (target != DROPPED && (lifted[i].value != 0 || lifted[i].variance != 0))
            column_add(column, target - 1, lifted[i].value, lifted[i].variance);
    }
}

static void move_cohorts(GArray *cohorts, const uint32_t *targets) {
    for (guint i = cohorts->len; i-- > 0;) {
        struct cohort *cohort = &g_array_index(cohorts, struct cohort, i);
        if (targets[cohort->sample] == DROPPED)
            g_array_remove_index_fast(cohorts, i);
        else
            cohort->sample = targets[cohort->sample] - 1;
    }
}

void filter_apply(struct filter *filter, struct profile *profile) {
    if (filter->reads_frames)
        follow_stacks(filter, profile->catalog);
    uint32_t count = profile->catalog->sample_count;
    uint32_t *targets = memo_cover(filter->targets, count);
    g_autoptr(GArray) movers = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t sample = 0; sample < count; sample++) {
        if (targets[sample] == UNKNOWN)
            targets[sample] = find_target(filter, profile, sample);
        if (targets[sample] != sample + 1)
            g_array_append_val(movers, sample);
    }
    for (uint32_t i = 0; i < profile->column_count; i++)
        move_values(profile->columns[i], targets, movers);
    move_cohorts(profile->cohorts, targets);
}
