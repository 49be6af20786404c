// The output of `perf script`. A sample is a heading that ends in its one frame, or a heading and
// then a line for each frame, indented by a tab.
#include "format/perf_heading.h"
#include "format/perf_samples.h"

enum { PADDED_WIDTH = 16 }; // of a command, and of an address

static bool take_content_line(struct span *text, struct span *line) {
    while (span_take_line(text, line))
        if (!span_is_empty(*line) && !span_starts_with(*line, "# ") && !span_equals(*line, "#"))
            return true;
    return false;
}

static bool is_sure(const struct perf_heading *heading) {
    return heading->has_time || !span_is_empty(heading->event) || !span_is_empty(heading->frame);
}

// A tab may have become spaces, and then only the blank line after a chain tells it from headings.
static bool is_chain_line(struct span line) {
    return !span_is_empty(line) && is_blank(*line.start);
}

static bool recognizes(struct span file) {
    struct span line;
    if (!take_content_line(&file, &line) || memchr(line.start, '\0', span_length(line)))
        return false;
    if (*line.start == '\t') // a chain under a blank heading
        return perf_is_frame(line) && span_length(line) > PADDED_WIDTH;
    struct perf_heading heading = perf_heading_parse(line);
    // A command and a pid alone would pass for a folded stack, were the command not padded.
    bool padded = is_blank(*line.start) && heading.command.end - line.start == PADDED_WIDTH;
    return is_sure(&heading) || (padded && heading.has_pid) ||
           (span_take_line(&file, &line) && span_starts_with(line, "\t") && perf_is_frame(line));
}

// With -F +srcline, `  FILE:LINE` follows each frame.
static inline bool source_line_follows(struct span text) {
    if (span_length(text) < 3 || text.start[0] != ' ' || text.start[1] != ' ' ||
        is_blank(text.start[2]))
        return false;
    struct span line;
    span_take_line(&text, &line);
    struct perf_heading heading = perf_heading_parse(line);
    return !is_sure(&heading) && !heading.has_pid && !perf_is_frame(line);
}

static bool same_address(struct span one, struct span other) {
    uint64_t a, b;
    return span_take_hex(&one, &a) && span_take_hex(&other, &b) && a == b;
}

// Extends a frame's line over the lines that belong to the same instruction.
static struct span take_rest_of_frame(struct span *text, struct span frame) {
    for (struct span line;;) {
        if (source_line_follows(*text) && span_take_line(text, &line))
            frame.end = line.end;
        struct span rest = *text, ending = frame;
        if (!span_drop_suffix(&ending, " (inlined)") || !span_take_line(&rest, &line) ||
            !is_chain_line(line) || !same_address(frame, line))
            return frame;
        frame.end = line.end;
        *text = rest;
    }
}

static bool chain_follows(struct span text, const struct perf_heading *heading) {
    struct span line;
    if (!span_take_line(&text, &line) || !is_chain_line(line))
        return false;
    if (*line.start == '\t')
        return true;
    if (!span_is_empty(heading->frame) || !perf_is_frame(line))
        return false;
    struct perf_heading next = perf_heading_parse(line);
    return !next.has_time && !next.has_pid && span_is_empty(next.event);
}

static bool read_chain(struct perf_samples *samples, struct span file, struct span *text,
                       GError **error) {
    struct span line;
    for (struct span rest = *text; span_take_line(&rest, &line) && is_chain_line(line);) {
        if (!perf_samples_push(samples, file, take_rest_of_frame(&rest, line), error))
            return false;
        *text = rest;
    }
    return true;
}

// The options --show-*-events add lines that are not samples.
static bool skip_record(struct profile *profile, struct span trace, struct span *text) {
    if (!span_take(&trace, "PERF_RECORD_"))
        return false;
    uint64_t lost;
    if (span_take(&trace, "LOST") && span_take(&trace, "lost") && span_take_decimal(&trace, &lost))
        profile->info.lost_samples += lost;
    while (span_starts_with(*text, "\t"))
        span_take_until(text, '\n');
    return true;
}

static bool read_perf_script(struct profile *profile, struct span file, GError **error) {
    if (!reader_check_lines(file, error))
        return false;
    g_autoptr(PerfSamples) samples = perf_samples_new(profile, "perf script");
    bool has_fields = false; // with -F comm,ip any text is a heading
    for (struct span text = file, line; take_content_line(&text, &line);) {
        if (*line.start == '\t') { // -F ip,sym leaves the heading of a chain blank
            text.start = line.start;
            line.end = line.start;
        }
        struct perf_heading heading = perf_heading_parse(line);
        if (skip_record(profile, heading.has_time ? heading.trace : line, &text))
            continue;

        has_fields |= is_sure(&heading) || heading.has_pid;
        bool read = true;
        if (chain_follows(text, &heading))
            read = read_chain(samples, file, &text, error);
        else if (!span_is_empty(heading.frame))
            read =
                perf_samples_push(samples, file, take_rest_of_frame(&text, heading.frame), error);
        else if (has_fields && !is_sure(&heading) && !heading.has_pid)
            return reader_fail_line(error, file, line, "a sample of perf script");
        if (!read ||
            !perf_samples_add(samples, heading.command, heading.event, heading.period, error))
            return false;
    }
    return true;
}

const struct reader perf_script_reader = {recognizes, read_perf_script};
