// Scanning text where it lies in a file. The span_take functions consume from the front of a span,
// and leave it as it was when they return false.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "model/index.h"
#include "model/intern.h"

// A run of bytes, with no terminator.
struct span {
    const char *start, *end;
};

static inline struct span span_of(const char *text) {
    return (struct span){text, text + strlen(text)};
}

struct span span_of_bytes(GBytes *bytes);

static inline size_t span_length(struct span span) {
    return (size_t)(span.end - span.start);
}

static inline bool span_is_empty(struct span span) {
    return span.start == span.end;
}

static inline bool span_equals(struct span span, const char *text) {
    return span_length(span) == strlen(text) && memcmp(span.start, text, strlen(text)) == 0;
}

static inline bool span_starts_with(struct span span, const char *text) {
    return span_length(span) >= strlen(text) && memcmp(span.start, text, strlen(text)) == 0;
}

static inline bool span_drop_suffix(struct span *span, const char *suffix) {
    size_t length = strlen(suffix);
    if (span_length(*span) < length || memcmp(span->end - length, suffix, length) != 0)
        return false;
    span->end -= length;
    return true;
}

static inline bool is_blank(char c) {
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static inline void span_skip_blanks(struct span *span) {
    while (span->start < span->end && is_blank(*span->start))
        span->start++;
}

static inline void span_trim_end(struct span *span) {
    while (span->start < span->end && is_blank(span->end[-1]))
        span->end--;
}

// Takes what comes before `separator`, and the separator; or else all that is left.
static inline struct span span_take_until(struct span *span, char separator) {
    const char *found = memchr(span->start, separator, span_length(*span));
    struct span taken = {span->start, found ? found : span->end};
    span->start = found ? found + 1 : span->end;
    return taken;
}

// Takes the last word, and the blanks around it.
static inline struct span span_take_last_word(struct span *span) {
    span_trim_end(span);
    struct span word = {span->end, span->end};
    while (word.start > span->start && !is_blank(word.start[-1]))
        word.start--;
    span->end = word.start;
    span_trim_end(span);
    return word;
}

// Takes a line, which is given without its trailing blanks and so without a carriage return.
static inline bool span_take_line(struct span *text, struct span *line) {
    if (span_is_empty(*text))
        return false;
    *line = span_take_until(text, '\n');
    span_trim_end(line);
    return true;
}

// The functions from here to span_take_number skip leading blanks.
static inline bool span_take(struct span *span, const char *literal) {
    struct span rest = *span;
    span_skip_blanks(&rest);
    if (!span_starts_with(rest, literal))
        return false;
    span->start = rest.start + strlen(literal);
    return true;
}

bool span_take_word(struct span *span, struct span *word);
bool span_take_decimal(struct span *span, uint64_t *value);
bool span_take_hex(struct span *span, uint64_t *value); // with or without 0x
// A decimal of any size, with an optional sign, fraction and exponent.
bool span_take_number(struct span *span, double *value);

// The first line that is not blank, trimmed.
struct span span_first_line(struct span text);

// The number, from 1, of the line of `file` that holds `position`. It counts, so it is for errors.
size_t span_line_number(struct span file, const char *position);

// The interned text, as valid UTF-8; NULL for an empty span.
const char *span_intern(struct span span);
// The same with the bytes as they are, which opening a file needs.
const char *span_intern_path(struct span span);

// Remembers what a run of bytes stood for, so that a reader interprets it once. The bytes must
// outlive the map.
struct span_map {
    struct index index;
    struct span_map_entry *entries;
    uint32_t capacity;
};

void span_map_init(struct span_map *map);
void span_map_clear(struct span_map *map);
// The value for `key`, 0 at first. The pointer holds until the next call.
uint32_t *span_map_value(struct span_map *map, struct span key);
