#include "format/perf_heading.h"

#include <glib.h>

// A command may hold spaces, digits and colons. What tells the other fields from it is their
// order, their punctuation and the width that perf pads them to, here with the space before.
enum { PID_WIDTH = 6, PERIOD_WIDTH = 11, ADDRESS_WIDTH = 17 };

// A word, with the blanks before it.
struct field {
    const char *padding;
    struct span word;
};

static inline bool take_field(struct span *rest, struct field *field) {
    const char *start = rest->start;
    while (start < rest->end && *start == ' ')
        start++;
    const char *end = start < rest->end ? memchr(start, ' ', (size_t)(rest->end - start)) : NULL;
    end = end ?: rest->end;
    *field = (struct field){rest->start, {start, end}};
    rest->start = end;
    return start < end;
}

static inline size_t width(struct field field) {
    return (size_t)(field.word.end - field.padding);
}

// `others` is empty, or two characters.
static inline bool consists_of(struct span word, guint16 classes, const char *others) {
    for (const char *c = word.start; c < word.end; c++)
        if (!(g_ascii_table[(guchar)*c] & classes) &&
            !(*others && (*c == others[0] || *c == others[1])))
            return false;
    return !span_is_empty(word);
}

static inline bool is_address(struct field field) {
    return width(field) >= ADDRESS_WIDTH && consists_of(field.word, G_ASCII_XDIGIT, "");
}

static inline bool is_time(struct span word) {
    return span_drop_suffix(&word, ":") && consists_of(word, G_ASCII_DIGIT, "..") &&
           memchr(word.start, '.', span_length(word));
}

// The last address of a line is the instruction's; one before it is that of the data.
static struct span find_frame(struct span rest) {
    struct span frame = {rest.end, rest.end};
    for (struct field field; take_field(&rest, &field);)
        if (is_address(field))
            frame.start = field.word.start;
    return frame;
}

// Takes the last word if it is made of digits and `others`, and is padded to `least_width`.
static inline struct span take_last_number(struct span *head, const char *line_start,
                                           const char *others, size_t least_width) {
    struct span rest = *head, word = span_take_last_word(&rest);
    size_t padded = span_is_empty(rest) ? word.end - line_start + 1 : word.end - rest.end;
    if (!consists_of(word, G_ASCII_DIGIT, others) || padded < least_width)
        return (struct span){0};
    *head = rest;
    return word;
}

// `head` is COMMAND PID/TID [CPU].
static void parse_task(struct span head, const char *line_start, struct perf_heading *heading) {
    span_trim_end(&head);
    if (!span_is_empty(head) && head.end[-1] == ']')
        take_last_number(&head, line_start, "[]", 0);
    // Before a time, a number is a pid even if an editor has squeezed the spaces.
    heading->has_pid = !span_is_empty(
        take_last_number(&head, line_start, "/-", heading->has_time ? 0 : PID_WIDTH));
    span_skip_blanks(&head);
    heading->command = head;
}

// `rest` follows the time.
static void parse_after_time(struct span rest, struct perf_heading *heading) {
    struct field field;
    heading->trace = rest;
    if (take_field(&rest, &field) && !is_address(field) &&
        consists_of(field.word, G_ASCII_DIGIT, "")) {
        span_take_decimal(&field.word, &heading->period);
        heading->trace = rest;
        take_field(&rest, &field);
    }
    if (span_drop_suffix(&field.word, ":")) {
        heading->event = field.word;
        heading->trace = rest;
    }
}

// `head` is the line up to an address or its end, and has no time.
static void parse_without_time(struct span head, struct perf_heading *heading) {
    const char *line_start = head.start;
    struct span rest = head, event = span_take_last_word(&rest);
    if (span_drop_suffix(&event, ":")) {
        heading->event = event;
        head = rest;
    }
    struct span period = take_last_number(&head, line_start, "", PERIOD_WIDTH);
    if (period.start)
        span_take_decimal(&period, &heading->period);
    parse_task(head, line_start, heading);
}

struct perf_heading perf_heading_parse(struct span line) {
    struct span none = {line.end, line.end}, rest = line;
    struct perf_heading heading = {.event = none, .trace = none};
    struct field field;
    while (take_field(&rest, &field) && !is_address(field) && !is_time(field.word))
        continue;
    struct span head = {line.start, field.padding};
    heading.has_time = is_time(field.word);
    if (heading.has_time) {
        parse_task(head, line.start, &heading);
        parse_after_time(rest, &heading);
    } else {
        parse_without_time(head, &heading);
        heading.trace.start = field.padding;
    }
    heading.frame = find_frame(heading.trace);
    if (span_is_empty(heading.frame) && !span_is_empty(heading.event)) {
        rest = heading.trace; // its spaces may have been squeezed
        if (take_field(&rest, &field) && consists_of(field.word, G_ASCII_XDIGIT, ""))
            heading.frame.start = field.word.start;
    }
    return heading;
}
