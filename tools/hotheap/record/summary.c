#include "record/summary.h"

#include <inttypes.h>

#include "format/jit_map.h"

struct summary {
    const struct hotheap_collector *collector;
    struct profile *profile;
    GPtrArray *columns; // by event
    struct column *samples;
    GArray *locations;    // uint32_t, by the index of a frame
    GPtrArray *unsettled; // the frames without a file or a name, to look at again in the end
    GHashTable *debugged; // the modules that have debug information
    GArray *stack;        // uint32_t
};

struct summary *summary_new(const struct hotheap_collector *collector) {
    struct summary *summary = g_new(struct summary, 1);
    *summary = (struct summary){
        .collector = collector,
        .profile = profile_new(NULL),
        .columns = g_ptr_array_new(),
        .locations = g_array_new(false, true, sizeof(uint32_t)),
        .unsettled = g_ptr_array_new(),
        .debugged = g_hash_table_new(NULL, NULL),
        .stack = g_array_new(false, false, sizeof(uint32_t)),
    };
    struct profile *profile = summary->profile;
    const struct hotheap_collector_event *event;
    for (size_t i = 0; (event = hotheap_collector_get_event(collector, i)); i++) {
        const char *unit = event->is_time ? UNIT_NANOSECONDS : UNIT_COUNT;
        g_ptr_array_add(summary->columns, profile_column(profile, event->name, unit));
        if (event->is_time)
            profile->info.period_ns = event->period;
        if (event->note)
            profile_note(profile, "%s: %s", event->name, event->note);
    }
    summary->samples = profile_column(profile, COLUMN_SAMPLES, UNIT_COUNT);
    profile->info.kind = PROFILE_EVENTS;
    profile->info.host = intern(g_get_host_name());
    profile->info.start_ns = g_get_real_time() * 1000;
    return summary;
}

static uint32_t add_location(struct summary *summary, const struct hotheap_frame *frame) {
    struct catalog *catalog = summary->profile->catalog;
    const struct hotheap_module *from = frame->module;
    struct module module = {intern(from->path), intern(from->build_id),
                            from->is_program,   from->start,
                            from->limit,        from->offset};
    struct location place = {.offset = frame->offset,
                             .address = frame->address,
                             .module = catalog_module(catalog, &module)};
    if (!module.limit || !frame->line_count)
        g_ptr_array_add(summary->unsettled, (void *)frame);
    else if (*frame->lines[0].file)
        g_hash_table_add(summary->debugged, GUINT_TO_POINTER(place.module));
    // With a build id to check, a debug file or an unstripped copy can still name it later.
    if (!frame->line_count && module.build_id)
        return catalog_location(catalog, place.module, place.offset, place.address);

    const struct hotheap_source_line unnamed = {.linker_name = frame->name, .file = ""};
    const struct hotheap_source_line *lines = frame->line_count ? frame->lines : &unnamed;
    size_t count = MAX(frame->line_count, 1);
    g_autofree struct frame *frames = g_new(struct frame, count);
    for (size_t i = 0; i < count; i++)
        frames[i] =
            (struct frame){catalog_function(catalog, *lines[i].linker_name ? lines[i].linker_name
                                                                           : lines[i].function),
                           lines[i].line, span_intern_path(span_of(lines[i].file))};
    return catalog_named_location(catalog, &place, frames, count);
}

static uint32_t location_of(struct summary *summary, const struct hotheap_frame *frame) {
    if (frame->index >= summary->locations->len)
        g_array_set_size(summary->locations, frame->index + 1);
    uint32_t *location = &g_array_index(summary->locations, uint32_t, frame->index);
    if (*location == NO_LOCATION)
        *location = add_location(summary, frame);
    return *location;
}

void summary_add(const struct hotheap_sample *sample, void *context) {
    struct summary *summary = context;
    struct catalog *catalog = summary->profile->catalog;
    uint32_t *stack = (uint32_t *)g_array_set_size(summary->stack, sample->depth)->data;
    for (size_t i = 0; i < sample->depth; i++)
        stack[i] = location_of(summary, sample->frames[i]);
    uint32_t key = catalog_sample(catalog, &(struct sample){
                                               .node = catalog_stack(catalog, stack, sample->depth),
                                               .cut = sample->cut,
                                               .thread = intern(sample->thread),
                                               .command = intern(sample->command),
                                           });
    // Each event had a chance of 1 in `weight` to be drawn.
    double weight = (double)sample->weight;
    column_add(summary->columns->pdata[sample->event], key, weight, weight * (weight - 1));
    column_add(summary->samples, key, 1, 1);
}

static void note_counts(struct profile *profile, struct hotheap_collector_counts counts) {
    profile->info.lost_samples = counts.lost;
    if (counts.lost)
        profile_note(profile,
                     "%" PRIu64
                     " samples were lost in the kernel; sample less often, or raise --ring-pages",
                     counts.lost);
    if (counts.throttled)
        profile_note(profile,
                     "the kernel paused sampling %" PRIu64 " times, so totals are too low; sample "
                     "less often, or raise kernel.perf_event_max_sample_rate",
                     counts.throttled);
    if (counts.refused)
        profile_note(profile,
                     "processes left out: %" PRIu64 "; the kernel refuses setuid programs and "
                     "those of other users, and each thread takes descriptors (ulimit -n)",
                     counts.refused);
    else if (!counts.samples)
        profile_note(profile, "there are no samples: the target was idle or brief, or is setuid");
}

static void name_late(struct summary *summary) {
    struct catalog *catalog = summary->profile->catalog;
    bool in_kernel = false, kernel_named = false;
    for (guint i = 0; i < summary->unsettled->len; i++) {
        const struct hotheap_frame *frame = summary->unsettled->pdata[i];
        uint32_t location = location_of(summary, frame);
        void *module = GUINT_TO_POINTER(catalog->locations[location].module);
        if (!frame->line_count && frame->module->build_id) {
            uint32_t function = catalog_function(catalog, frame->name);
            catalog_set_frames(catalog, location, &(struct frame){.function = function}, 1);
            // With debug information no better name is to be had, so spare every report the search.
            catalog->functions[function].is_stand_in =
                !g_hash_table_contains(summary->debugged, module);
        }
        if (frame->jit_size)
            jit_name_location(catalog, location,
                              (struct translation){.start = frame->jit_start,
                                                   .size = frame->jit_size,
                                                   .name = frame->name});
        if (g_str_equal(frame->module->path, "[kernel]")) {
            in_kernel = true;
            kernel_named |= frame->line_count > 0;
        }
    }
    if (in_kernel && !kernel_named)
        profile_note(summary->profile, "kernel frames have no names; see kernel.kptr_restrict");
}

struct profile *summary_finish(struct summary *summary) {
    struct profile *profile = summary->profile;
    name_late(summary);
    for (uint32_t i = profile->catalog->module_count; i-- > 0;)
        if (profile->catalog->modules[i].is_program)
            profile->info.program = profile->catalog->modules[i].path;
    profile->info.time_ns = g_get_real_time() * 1000;
    note_counts(profile, hotheap_collector_get_counts(summary->collector));

    g_ptr_array_unref(summary->columns);
    g_array_unref(summary->locations);
    g_ptr_array_unref(summary->unsettled);
    g_hash_table_unref(summary->debugged);
    g_array_unref(summary->stack);
    g_free(summary);
    return profile;
}
