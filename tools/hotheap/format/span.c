#include "format/span.h"

struct span span_of_bytes(GBytes *bytes) {
    size_t size;
    const char *data = g_bytes_get_data(bytes, &size);
    return size ? (struct span){data, data + size} : span_of("");
}

bool span_take_word(struct span *span, struct span *word) {
    struct span rest = *span;
    span_skip_blanks(&rest);
    if (span_is_empty(rest))
        return false;
    word->start = rest.start;
    while (rest.start < rest.end && !is_blank(*rest.start))
        rest.start++;
    word->end = span->start = rest.start;
    return true;
}

bool span_take_decimal(struct span *span, uint64_t *value) {
    struct span rest = *span;
    span_skip_blanks(&rest);
    const char *at = rest.start;
    uint64_t number = 0;
    for (; at < rest.end && *at >= '0' && *at <= '9'; at++)
        if (__builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, *at - '0', &number))
            return false;
    if (at == rest.start)
        return false;
    span->start = at;
    *value = number;
    return true;
}

// One more than the digit's value; 0 for other bytes.
static const uint8_t hex_digits[256] = {
    ['0'] = 1,  ['1'] = 2,  ['2'] = 3,  ['3'] = 4,  ['4'] = 5,  ['5'] = 6,  ['6'] = 7,  ['7'] = 8,
    ['8'] = 9,  ['9'] = 10, ['a'] = 11, ['b'] = 12, ['c'] = 13, ['d'] = 14, ['e'] = 15, ['f'] = 16,
    ['A'] = 11, ['B'] = 12, ['C'] = 13, ['D'] = 14, ['E'] = 15, ['F'] = 16};

bool span_take_hex(struct span *span, uint64_t *value) {
    struct span rest = *span;
    span_skip_blanks(&rest);
    if (span_length(rest) > 2 && rest.start[0] == '0' && (rest.start[1] | 0x20) == 'x')
        rest.start += 2;
    const char *at = rest.start;
    uint64_t number = 0;
    for (; at < rest.end && hex_digits[(uint8_t)*at]; at++)
        number = number << 4 | (hex_digits[(uint8_t)*at] - 1U);
    if (at == rest.start || at - rest.start > 16)
        return false;
    span->start = at;
    *value = number;
    return true;
}

static bool is_part_of_number(char c) {
    return g_ascii_isdigit(c) || c == '.' || c == '-' || c == '+' || (c | 0x20) == 'e';
}

bool span_take_number(struct span *span, double *value) {
    struct span rest = *span;
    uint64_t whole;
    if (span_take_decimal(&rest, &whole) &&
        (span_is_empty(rest) || !is_part_of_number(*rest.start))) {
        *span = rest;
        *value = (double)whole;
        return true;
    }
    rest = *span;
    span_skip_blanks(&rest);
    char text[64] = "", *end;
    for (size_t i = 0; i < MIN(span_length(rest), sizeof text - 1); i++) {
        if (!is_part_of_number(rest.start[i]))
            break;
        text[i] = rest.start[i];
    }
    double number = g_ascii_strtod(text, &end);
    const double largest = 1e60; // far above any real value, and its sums and squares stay finite
    if (end == text || ABS(number) > largest)
        return false;
    span->start = rest.start + (end - text);
    *value = number;
    return true;
}

struct span span_first_line(struct span text) {
    span_skip_blanks(&text);
    struct span line = text;
    span_take_line(&text, &line);
    return line;
}

size_t span_line_number(struct span file, const char *position) {
    size_t number = 1;
    for (const char *at = file.start; (at = memchr(at, '\n', (size_t)(position - at))); at++)
        number++;
    return number;
}

const char *span_intern(struct span span) {
    if (span_is_empty(span))
        return NULL;
    g_autofree char *text = g_utf8_make_valid(span.start, (gssize)span_length(span));
    return intern(text);
}

const char *span_intern_path(struct span span) {
    g_autofree char *path = g_strndup(span.start, span_length(span));
    return span_is_empty(span) ? NULL : intern(path);
}

struct span_map_entry {
    struct span key;
    uint32_t value;
};

void span_map_init(struct span_map *map) {
    *map = (struct span_map){0};
    index_init(&map->index);
}

void span_map_clear(struct span_map *map) {
    index_clear(&map->index);
    g_clear_pointer(&map->entries, g_free);
}

static uint32_t hash_span(struct span span) {
    uint32_t hash = (uint32_t)span_length(span);
    uint64_t word = 0;
    if (span_length(span) < sizeof word) {
        for (; span.start < span.end; span.start++)
            word = word << 8 | (uint8_t)*span.start;
        return hash_mix(hash, word);
    }
    for (; span_length(span) > sizeof word; span.start += sizeof word) {
        memcpy(&word, span.start, sizeof word);
        hash = hash_mix(hash, word);
    }
    memcpy(&word, span.end - sizeof word, sizeof word);
    return hash_mix(hash, word);
}

static bool entry_matches(const void *entries, uint32_t id, const void *key) {
    struct span known = ((const struct span_map_entry *)entries)[id].key;
    const struct span *wanted = key;
    return span_length(known) == span_length(*wanted) &&
           memcmp(known.start, wanted->start, span_length(known)) == 0;
}

uint32_t *span_map_value(struct span_map *map, struct span key) {
    uint32_t count = map->index.count;
    uint32_t id =
        index_intern(&map->index, hash_span(key), entry_matches, map->entries, &key, count);
    if (id == count) {
        if (count == map->capacity) {
            map->capacity = count * 2 + 64;
            map->entries = g_renew(struct span_map_entry, map->entries, map->capacity);
        }
        map->entries[id] = (struct span_map_entry){key, 0};
    }
    return &map->entries[id].value;
}
