// The text of a heap dump, as docs/reference/profile-format.md gives it.
#include "heap/dump.h"

#include "base/message.h"
#include "base/text.h"
#include "heap/growth.h"
#include "heap/heap.h"
#include "heap/resident.h"
#include "heap/samples.h"
#include "heap/session.h"
#include "heap/snapshot.h"

#include <string.h>

#define PUT(at, literal) ((char *)mempcpy(at, literal, sizeof(literal) - 1))
// A line's fixed words and numbers. A variance has at most 60 digits.
#define LINE_ROOM 512

// Rounds up, since a variance of 0 would claim that a figure is exact.
static char *put_sum(char *at, double value) {
    unsigned zeros = 0;
    for (; value > 1e18; zeros++)
        value /= 10;
    uint64_t whole = (uint64_t)(value + 0.5);
    at = hh_put_decimal(at, HH_MAX(whole, value > 0));
    while (zeros--)
        *at++ = '0';
    return at;
}

static char *put_counts(char *at, const struct hh_row_snapshot *values) {
    at = hh_put_decimal(at, values->live_objects);
    at = hh_put_decimal(PUT(at, ": "), values->live_bytes);
    at = hh_put_decimal(PUT(at, " ["), values->allocated_objects);
    at = hh_put_decimal(PUT(at, ": "), values->allocated_bytes);
    return PUT(at, "] @");
}

static char *put_details(char *at, struct hh_row_place place, struct hh_stack_root root) {
    char *line = at, *fields = at = hh_put_decimal(PUT(at, "#r "), hh_row_entry(place)->line - 1);
    if (root.thread_name)
        at = hh_put_decimal(PUT(at, " t="), root.thread_name);
    if (root.label)
        at = hh_put_decimal(PUT(at, " l="), root.label);
    if (root.cut)
        at = PUT(at, " c");
    struct hh_row_moments moments = hh_row_moments(place);
    if (moments.object_variance > 0) {
        at = put_sum(PUT(at, " v="), moments.object_variance);
        at = put_sum(PUT(at, ","), moments.byte_variance);
    }
    if (moments.timed > 0) {
        at = put_sum(PUT(at, " f="), moments.timed);
        at = put_sum(PUT(at, ","), moments.microseconds);
        at = put_sum(PUT(at, ","), moments.short_lived);
    }
    return at == fields ? line : PUT(at, "\n");
}

static void write_row(struct hh_output *out, struct hh_row_place place) {
    struct hh_stack_text stack = hh_stack_text(HH_LOAD(hh_row_entry(place)->stack));
    char *at =
        put_counts(hh_output_reserve(out, 2 * LINE_ROOM + stack.length), hh_row_snapshot(place));
    at = mempcpy(at, stack.start, stack.length);
    hh_output_commit(out, put_details(PUT(at, "\n"), place, stack.root));
}

// The live samples of one row that first appeared in one dump.
struct cohort {
    uint32_t line, generation;
    struct hh_variance variance;
};

static void write_cohort(struct hh_output *out, const struct cohort *cohort) {
    if (!cohort->line)
        return;
    char *at = hh_put_decimal(PUT(hh_output_reserve(out, LINE_ROOM), "#b "), cohort->line - 1);
    at = hh_put_decimal(PUT(at, " "), cohort->generation);
    at = put_sum(PUT(at, " "), cohort->variance.objects);
    at = put_sum(PUT(at, " "), cohort->variance.bytes);
    hh_output_commit(out, PUT(at, "\n"));
}

// What a forked child has inherited first appears in its own first dump.
static uint32_t generation_of(const struct hh_sample *sample) {
    uint32_t before_run = HH_LOAD(hh_session.dumps_before_run);
    return HH_MAX(HH_LOAD(sample->dumps_before), before_run) - before_run + 1;
}

static void add_variance(struct hh_variance *sum, struct hh_variance part, double sign) {
    sum->objects += sign * part.objects;
    sum->bytes += sign * part.bytes;
}

// Lines add up, so a small table that writes out whatever it evicts is enough to merge them.
static void write_cohorts(struct hh_output *out, hh_row end, uint32_t newest) {
    struct cohort table[256] = {0};
    for (struct hh_sample_chunk *chunk = hh_first_sample_chunk(); chunk; chunk = chunk->next) {
        for (size_t i = 0; i < HH_COUNT(chunk->samples); i++) {
            const struct hh_sample *sample = &chunk->samples[i];
            hh_row row = atomic_load_explicit(&sample->row, memory_order_acquire);
            double weight = HH_LOAD(sample->weight);
            struct hh_row_place place;
            if (weight <= 1 || row >= end || !hh_row_find(row, &place))
                continue;
            uint32_t line = hh_row_entry(place)->line, generation = generation_of(sample);
            if (!line || generation > newest)
                continue;
            struct cohort *cohort = &table[(line + 37 * generation) % HH_COUNT(table)];
            if (cohort->line != line || cohort->generation != generation) {
                write_cohort(out, cohort);
                *cohort = (struct cohort){.line = line, .generation = generation};
            }
            struct hh_variance variance = hh_variance_of(weight, HH_LOAD(sample->size));
            add_variance(&cohort->variance, variance, 1);
            add_variance(&hh_row_snapshot(place)->live_variance, variance, -1);
        }
    }
    for (size_t i = 0; i < HH_COUNT(table); i++)
        write_cohort(out, &table[i]);
}

// Samples that the snapshot counted may have been freed before write_cohorts came to them. Their
// age is lost, so they pass for new, which can only widen the error of a difference.
static void write_untraced(struct hh_output *out, struct hh_row_place place, uint32_t newest) {
    const struct hh_row_snapshot *values = hh_row_snapshot(place);
    struct hh_variance left = values->live_variance;
    uint32_t line = hh_row_entry(place)->line;
    if (line && values->live_objects && (left.objects > 0 || left.bytes > 0))
        write_cohort(
            out, &(struct cohort){line, newest, {HH_MAX(left.objects, 0), HH_MAX(left.bytes, 0)}});
}

static void note_unrecorded(struct hh_output *out) {
    static bool told;
    if (!told)
        hh_message(HH_WARNING, "hotheap: the profiler ran out of memory, so dumps lack samples");
    told = true;
    hh_output_print(out, "# note: %lu samples are missing, as the profiler ran out of memory\n",
                    hh_session.unrecorded);
}

static void write_heading(struct hh_output *out, struct hh_row_snapshot total) {
    // Go's pprof drops two columns when both pairs are equal.
    if (total.allocated_objects == total.live_objects && total.allocated_bytes == total.live_bytes)
        total.allocated_objects++;
    char *at = put_counts(PUT(hh_output_reserve(out, LINE_ROOM), "heap profile: "), &total);
    hh_output_commit(out, PUT(at, " heapprofile\n"));
    hh_output_preamble(out, hh_session.id, hh_session.start);
    uint64_t sample = hh_session.sample;
    if (sample > HH_SAMPLE_EXACT)
        hh_output_print(out, "# sample: %lu\n", sample);
    else
        hh_output_print(out, "# sample: %s\n", sample == HH_SAMPLE_EXACT ? "exact" : "auto");
    if (hh_session.unrecorded)
        note_unrecorded(out);
    hh_write_resident(out, total.live_bytes);
}

// Every dump ends a generation. That keeps nothing but a counter, and no dump has more cohorts than
// live samples and rows, however many came before it.
static void write_dump(struct hh_output *out, bool live_only) {
    uint32_t newest = ++hh_session.dumps - hh_session.dumps_before_run;
    struct hh_snapshot snapshot = hh_snapshot_take(live_only);
    write_heading(out, snapshot.total);
    hh_output_print(out, "# generation: %u\n", newest);
    struct hh_row_place place;
    for (hh_row row = snapshot.first; row < snapshot.end && hh_row_find(row, &place); row++) {
        if (hh_row_entry(place)->line)
            write_row(out, place);
    }
    write_cohorts(out, snapshot.end, newest);
    for (hh_row row = snapshot.first; row < snapshot.end && hh_row_find(row, &place); row++)
        write_untraced(out, place, newest);
    hh_output_ending(out, true);
}

void hh_heap_write(struct hh_output *out) {
    write_dump(out, false);
}

void hh_heap_write_live(struct hh_output *out) {
    write_dump(out, true);
}

static void write_extensions(struct hh_output *out, uint64_t count, uint64_t bytes,
                             const char *text, size_t length) {
    struct hh_row_snapshot values = {.live_objects = count,
                                     .live_bytes = bytes,
                                     .allocated_objects = count,
                                     .allocated_bytes = bytes};
    char *at = put_counts(hh_output_reserve(out, LINE_ROOM + length), &values);
    hh_output_commit(out, PUT(mempcpy(at, text, length), "\n"));
}

void hh_heap_write_growth(struct hh_output *out) {
    const struct hh_growth *latest = hh_latest_growth();
    uint64_t count = 0, bytes = 0;
    for (const struct hh_growth *growth = latest; growth; growth = growth->earlier, count++)
        bytes += growth->bytes;
    hh_output_print(out, "heap profile: ");
    write_extensions(out, count, bytes, " growth", strlen(" growth"));
    hh_output_preamble(out, hh_session.id, hh_session.start);
    for (const struct hh_growth *growth = latest; growth; growth = growth->earlier) {
        struct hh_stack_text stack = hh_stack_text(growth->stack);
        write_extensions(out, 1, growth->bytes, stack.start, stack.length);
    }
    hh_output_ending(out, true);
}

void hh_heap_dump(const char *reason) {
    if (hh_session.running)
        hh_write_file(HH_FILE_HEAP_DUMP, reason, hh_heap_write, true);
}

void hh_heap_dump_final(void) {
    if (!hh_session.running)
        return;
    uint64_t live = hh_rows_live_bytes();
    char reason[48];
    if (live >= HH_MIB)
        hh_format(reason, sizeof reason, "Exiting, %lu MB in use", live / HH_MIB);
    else if (live >= HH_KIB)
        hh_format(reason, sizeof reason, "Exiting, %lu kB in use", live / HH_KIB);
    else
        hh_format(reason, sizeof reason, "Exiting, %lu bytes in use", live);
    hh_heap_dump(reason);
}
