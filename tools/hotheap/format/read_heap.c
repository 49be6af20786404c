// gperftools' heap, heap_v2 and growth profiles, and our dumps, which add `#` lines to the first.
#include "format/annotations.h"
#include "format/heap_counts.h"

#define HEADER "heap profile:"
#define ROW "COUNT: BYTES [COUNT: BYTES] @ ADDRESSES"

struct heap_file {
    struct profile *profile;
    struct annotations *annotations;
    struct heap_counts totals; // by line 1
    uint64_t interval;
    bool has_maps_heading;
    GArray *rows; // struct span
    bool is_growth;
};

// tcmalloc puts warnings before the header, each behind a percent sign.
static struct span take_header(struct span *text) {
    struct span line = *text;
    while (span_take_line(text, &line)) {
        span_skip_blanks(&line);
        if (!span_is_empty(line) && *line.start != '%')
            break;
    }
    return line;
}

static bool recognizes(struct span file) {
    struct span header = take_header(&file);
    return span_take(&header, HEADER);
}

static bool read_tag(struct span tag, struct heap_file *heap) {
    enum { DEFAULT_INTERVAL = 128 << 10 };
    struct span name = span_take_until(&tag, '/');
    uint64_t interval = 0;
    bool has_interval = span_take_decimal(&tag, &interval);
    const char *format = "gperftools heap sample";
    heap->is_growth = span_equals(name, "growth") || span_equals(name, "growthz");
    if (span_equals(name, "heap_v2"))
        heap->interval = has_interval ? interval : DEFAULT_INTERVAL;
    else if (span_equals(name, "heap")) // Go's text form gives twice the interval
        heap->interval = interval / 2;
    else if (span_equals(name, "heapprofile"))
        format = "gperftools heap profile";
    else if (heap->is_growth)
        format = "gperftools heap growth";
    else
        return false;
    heap->profile->info.format = intern(format);
    return true;
}

// Sorts the lines into rows, annotations and maps. The rows need the other two, so they wait.
static bool scan(struct heap_file *heap, struct span file, GError **error) {
    struct span text = file, line = take_header(&text), rest = line, tag;
    if (!span_take(&rest, HEADER) || !heap_counts_take(&rest, &heap->totals) ||
        !span_take(&rest, "@") || !span_take_word(&rest, &tag) || !read_tag(tag, heap))
        return line.end == file.end
                   ? reader_fail(error, "the file is cut short in its first line")
                   : reader_fail_line(error, file, line, "totals and a known kind of heap profile");
    while (span_take_line(&text, &line)) {
        span_skip_blanks(&line);
        if (span_is_empty(line))
            continue;
        if (*line.start == '#') {
            if (!annotations_add(heap->annotations, line, error))
                return false;
        } else if (heap->has_maps_heading) {
            // After two dumps in a row, half the rows would pass for maps.
            if (span_take(&line, HEADER))
                return reader_fail(error, "a second profile begins in line %zu; give each a file",
                                   span_line_number(file, line.start));
            address_space_add_line(heap->annotations->space, line);
        } else if (span_equals(line, "MAPPED_LIBRARIES:") ||
                   span_equals(line, "--- Memory map: ---")) {
            heap->has_maps_heading = true;
        } else if (memchr(line.start, '@', span_length(line))) {
            g_array_append_val(heap->rows, line);
        } else {
            return reader_fail_line(error, file, line, ROW);
        }
    }
    return annotations_seal(heap->annotations, heap->rows->len, error);
}

static struct column *auxiliary_column(struct profile *profile, const char *name,
                                       const char *unit) {
    struct column *column = profile_column(profile, name, unit);
    column->auxiliary = true;
    return column;
}

// A stack's text is compared from its end, which the processor does not foresee.
static inline __attribute__((always_inline)) void prefetch_row(const GArray *rows,
                                                               uint32_t current) {
    enum { ROWS_AHEAD = 6, CACHE_LINE = 64 };
    struct span row = g_array_index(rows, struct span, MIN(current + ROWS_AHEAD, rows->len - 1));
    for (size_t at = 0; at < span_length(row); at += CACHE_LINE)
        __builtin_prefetch(row.start + at);
}

// Fills `samples` by row, and adds up the rows' live bytes as they are written.
static bool read_rows(struct heap_file *heap, struct span file, uint32_t *samples,
                      double *live_bytes, GError **error) {
    struct profile *profile = heap->profile;
    struct address_space *space = heap->annotations->space;
    struct heap_columns live, allocated;
    struct column *timed = NULL, *lifetime = NULL, *short_lived = NULL;
    heap_columns_init(profile, heap->interval, &live, &allocated);
    if (heap->annotations->present) {
        timed = auxiliary_column(profile, COLUMN_TIMED_OBJECTS, UNIT_COUNT);
        lifetime = auxiliary_column(profile, COLUMN_LIFETIME, UNIT_NANOSECONDS);
        short_lived = auxiliary_column(profile, COLUMN_SHORT_LIVED, UNIT_COUNT);
    }
    for (uint32_t row = 0; row < heap->rows->len; row++) {
        struct span line = g_array_index(heap->rows, struct span, row), rest = line;
        struct heap_counts counts;
        prefetch_row(heap->rows, row);
        struct row_details details;
        if (!heap_counts_take(&rest, &counts) || !span_take(&rest, "@"))
            return reader_fail_line(error, file, line, ROW);
        if (!annotations_row(heap->annotations, row, &details, error) ||
            !address_space_take_stack(space, &rest, &details.key.node, error))
            return false;
        if (!span_is_empty(rest))
            return reader_fail_line(error, file, rest, "an address");
        uint32_t sample = samples[row] = catalog_sample(profile->catalog, &details.key);

        *live_bytes += counts.live.bytes;
        counts.allocated.objects_variance = details.objects_variance;
        counts.allocated.bytes_variance = details.bytes_variance;
        heap_pair_unsample(&counts.live, (double)heap->interval);
        heap_pair_unsample(&counts.allocated, (double)heap->interval);
        heap_columns_add(&live, sample, &counts.live);
        heap_columns_add(&allocated, sample, &counts.allocated);
        if (timed && details.timed_objects > 0) {
            column_add(timed, sample, details.timed_objects, 0);
            column_add(lifetime, sample, details.lifetime_ns, 0);
            column_add(short_lived, sample, details.short_lived, 0);
        }
    }
    return true;
}

// gperftools writes no end mark, so its totals have to tell.
static bool check_foreign(const struct heap_file *heap, struct span file, double live_bytes,
                          GError **error) {
    double missing = heap->totals.live.bytes - live_bytes;
    if (!heap->has_maps_heading && (missing > 0 || file.end[-1] != '\n'))
        return reader_fail(error, "the file is cut short: it ends before MAPPED_LIBRARIES");
    if (missing > 0)
        profile_note(heap->profile, "the rows do not add up to the total in line 1: gperftools "
                                    "before 2.16 leaves out the smallest stacks to fit 1 MiB");
    const uint32_t depth_limit = heap->interval ? 31 : 32;
    if (address_space_deepest(heap->annotations->space) == depth_limit)
        profile_note(heap->profile,
                     "gperftools keeps %u frames, so the deepest stacks may lack "
                     "their outermost callers",
                     depth_limit);
    return address_space_check(heap->annotations->space, file, error);
}

static bool read_heap(struct profile *profile, struct span file, GError **error) {
    g_auto(Annotations) annotations;
    annotations_init(&annotations, profile, file);
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct span));
    struct heap_file heap = {.profile = profile, .annotations = &annotations, .rows = rows};
    if (!reader_check_lines(file, error) || !scan(&heap, file, error))
        return false;
    g_autofree uint32_t *samples = g_new(uint32_t, rows->len);
    double live_bytes = 0;
    if (!read_rows(&heap, file, samples, &live_bytes, error))
        return false;
    if (!annotations.present)
        return check_foreign(&heap, file, live_bytes, error);
    profile->info.format = intern(heap.is_growth ? "hotheap heap growth" : "hotheap heap dump");
    return annotations_add_cohorts(&annotations, samples, rows->len, error);
}

const struct reader heap_reader = {recognizes, read_heap};
