// gperftools' CPU profile, and ours: machine words of either size and byte order, then text.
#include "format/annotations.h"

struct words {
    const char *start;
    size_t count, size;
    bool big_endian;
};

// A header is 0, the number of words that follow, the version 0, the period in microseconds, ...
enum { HEADER_LENGTH = 1, HEADER_VERSION = 2, HEADER_PERIOD = 3, MAX_HEADER_LENGTH = 255 };
enum { RECORD_COUNT, RECORD_DEPTH, RECORD_STACK };

static inline uint64_t word_at(const struct words *words, size_t index) {
    const char *at = words->start + index * words->size;
    if (words->size == sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, at, sizeof word);
        return words->big_endian ? GUINT32_FROM_BE(word) : GUINT32_FROM_LE(word);
    }
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return words->big_endian ? GUINT64_FROM_BE(word) : GUINT64_FROM_LE(word);
}

static bool find_layout(struct span file, struct words *words) {
    for (int layout = 0; layout < 4; layout++) {
        size_t size = layout < 2 ? sizeof(uint64_t) : sizeof(uint32_t);
        *words = (struct words){file.start, span_length(file) / size, size, layout % 2};
        if (words->count <= HEADER_LENGTH || word_at(words, 0) != 0)
            continue;
        uint64_t length = word_at(words, HEADER_LENGTH);
        if (length >= 3 && length <= MAX_HEADER_LENGTH &&
            (words->count <= HEADER_VERSION || word_at(words, HEADER_VERSION) == 0))
            return true;
    }
    return false;
}

static bool recognizes(struct span file) {
    struct words words;
    return find_layout(file, &words);
}

static size_t first_record(const struct words *words) {
    return HEADER_LENGTH + 1 + word_at(words, HEADER_LENGTH);
}

// Checks that every record lies within the file, up to the trailer 0, 1, 0.
static bool find_text(const struct words *words, size_t *record_count, const char **text,
                      GError **error) {
    *record_count = 0;
    for (size_t at = first_record(words); at + RECORD_STACK < words->count; ++*record_count) {
        uint64_t depth = word_at(words, at + RECORD_DEPTH);
        if (depth == 1 && word_at(words, at + RECORD_COUNT) == 0 &&
            word_at(words, at + RECORD_STACK) == 0) {
            *text = words->start + (at + RECORD_STACK + 1) * words->size;
            return true;
        }
        if (depth > MAX_STACK_DEPTH)
            return reader_fail(error,
                               "record %zu is damaged, or deeper than the limit of %d frames",
                               *record_count + 1, MAX_STACK_DEPTH);
        at += RECORD_STACK + depth;
    }
    return reader_fail(error, "the file is cut short: the samples have no end mark, as when "
                              "the program is killed or has not stopped its profiler yet");
}

static bool read_text(struct annotations *annotations, struct span text, GError **error) {
    if (!reader_check_lines(text, error))
        return false;
    for (struct span line; span_take_line(&text, &line);) {
        if (span_is_empty(line) || *line.start != '#')
            address_space_add_line(annotations->space, line);
        else if (!annotations_add(annotations, line, error))
            return false;
    }
    return true;
}

static bool push_stack(const struct annotations *annotations, const struct words *words,
                       size_t first, size_t depth, GError **error) {
    for (size_t i = 0; i < depth; i++) {
        uint64_t address = word_at(words, first + i);
        // Some of gperftools' unwinders give the interrupted instruction twice.
        if (i == 1 && !annotations->present && address == word_at(words, first))
            continue;
        if (!address_space_push(annotations->space, i ? address - 1 : address, error))
            return false;
    }
    return true;
}

static bool read_records(const struct annotations *annotations, const struct words *words,
                         size_t record_count, GError **error) {
    struct profile *profile = annotations->profile;
    struct column *samples = profile_column(profile, COLUMN_SAMPLES, UNIT_COUNT);
    struct column *time = profile_column(profile, COLUMN_CPU, UNIT_NANOSECONDS);
    profile->default_column = time;
    double period = (double)profile->info.period_ns;
    for (size_t record = 0, next = first_record(words); record < record_count; record++) {
        double count = (double)word_at(words, next + RECORD_COUNT);
        size_t depth = word_at(words, next + RECORD_DEPTH), first = next + RECORD_STACK;
        next = first + depth;
        if (count == 0)
            continue;
        struct row_details details;
        if (!push_stack(annotations, words, first, depth, error) ||
            !annotations_row(annotations, record, &details, error))
            return false;
        details.key.node = address_space_end_stack(annotations->space);
        uint32_t sample = catalog_sample(profile->catalog, &details.key);
        column_add(samples, sample, count, count); // as of a Poisson count
        column_add(time, sample, count * period, count * period * period);
    }
    return true;
}

static bool read_cpu(struct profile *profile, struct span file, GError **error) {
    struct words words;
    struct span text = file;
    size_t record_count;
    find_layout(file, &words);
    if (!find_text(&words, &record_count, &text.start, error))
        return false;
    uint64_t period_us = word_at(&words, HEADER_PERIOD);
    if (period_us == 0 || period_us > UINT32_MAX)
        return reader_fail(error, "the header is damaged: it gives no valid sampling period");
    profile->info.kind = PROFILE_CPU;
    profile->info.period_ns = period_us * 1000;

    g_auto(Annotations) annotations;
    annotations_init(&annotations, profile, text);
    if (!read_text(&annotations, text, error) ||
        !annotations_seal(&annotations, record_count, error) ||
        !read_records(&annotations, &words, record_count, error))
        return false;
    profile->info.format =
        intern(annotations.present ? "hotheap CPU profile" : "gperftools CPU profile");
    return annotations.present || address_space_check(annotations.space, text, error);
}

const struct reader cpu_reader = {recognizes, read_cpu};
