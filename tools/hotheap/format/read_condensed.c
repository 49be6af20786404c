// The condensed form of `perf script`: a line `PROGRAM EVENT N`, then N lines `ADDRESS SYMBOL`.
#include "format/perf_heading.h"
#include "format/perf_samples.h"

struct heading {
    struct span program, event;
    uint64_t depth;
};

static bool take_content_line(struct span *text, struct span *line) {
    while (span_take_line(text, line)) {
        span_skip_blanks(line);
        if (!span_is_empty(*line) && *line->start != '#')
            return true;
    }
    return false;
}

// From the right, because a program's name may hold spaces.
static bool parse_heading(struct span line, struct heading *heading) {
    struct span depth = span_take_last_word(&line);
    heading->event = span_take_last_word(&line);
    span_drop_suffix(&heading->event, ":");
    heading->program = line;
    return !span_is_empty(line) && span_take_decimal(&depth, &heading->depth) &&
           span_is_empty(depth);
}

// A folded stack with spaces in it looks like a heading, but the next does not look like a frame.
static bool recognizes(struct span file) {
    enum { SHORTEST_ADDRESS = 6 };
    struct span line, address;
    struct heading heading = {0};
    while (!heading.depth)
        if (!take_content_line(&file, &line) || !parse_heading(line, &heading) ||
            memchr(line.start, ';', span_length(line)))
            return false;
    if (!take_content_line(&file, &line) || !perf_is_frame(line) ||
        !span_take_word(&line, &address))
        return false;
    uint64_t count;
    bool ends_in_count = span_take_decimal((struct span[]){span_take_last_word(&line)}, &count);
    return !ends_in_count || span_length(address) >= SHORTEST_ADDRESS;
}

static bool read_condensed(struct profile *profile, struct span file, GError **error) {
    if (!reader_check_lines(file, error))
        return false;
    g_autoptr(PerfSamples) samples = perf_samples_new(profile, "condensed perf script");
    for (struct span text = file, line; take_content_line(&text, &line);) {
        struct heading heading;
        if (!parse_heading(line, &heading))
            return reader_fail_line(error, file, line, "PROGRAM EVENT N");
        for (uint64_t i = 0; i < heading.depth; i++) {
            struct span frame;
            if (!take_content_line(&text, &frame))
                return reader_fail(error, "the file is cut short in the sample of line %zu",
                                   span_line_number(file, line.start));
            if (!perf_samples_push(samples, file, frame, error))
                return false;
        }
        if (!perf_samples_add(samples, heading.program, heading.event, 0, error))
            return false;
    }
    return true;
}

const struct reader condensed_reader = {recognizes, read_condensed};
