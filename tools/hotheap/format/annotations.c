#include "format/annotations.h"

enum { FORMAT_VERSION = 1 };

// A `#r` or `#b` line.
struct row_line {
    uint64_t row;
    struct span fields;
};

void annotations_init(struct annotations *annotations, struct profile *profile, struct span file) {
    *annotations = (struct annotations){
        .profile = profile,
        .space = address_space_new(profile),
        .file = file,
        .threads = g_hash_table_new(NULL, NULL),
        .labels = g_hash_table_new(NULL, NULL),
        .row_lines = g_array_new(false, false, sizeof(struct row_line)),
        .cohort_lines = g_array_new(false, false, sizeof(struct row_line)),
    };
}

void annotations_clear(struct annotations *annotations) {
    address_space_free(annotations->space);
    g_hash_table_unref(annotations->threads);
    g_hash_table_unref(annotations->labels);
    g_array_unref(annotations->row_lines);
    g_array_unref(annotations->cohort_lines);
    g_free(annotations->by_row);
}

// Undoes \xHH.
static const char *text_value(struct span value, const char *(*keep)(struct span)) {
    g_autoptr(GString) text = g_string_new(NULL);
    span_skip_blanks(&value);
    for (const char *at = value.start; at < value.end; at++) {
        if (value.end - at >= 4 && at[0] == '\\' && at[1] == 'x' && g_ascii_isxdigit(at[2]) &&
            g_ascii_isxdigit(at[3])) {
            g_string_append_c(text, g_ascii_xdigit_value(at[2]) << 4 | g_ascii_xdigit_value(at[3]));
            at += 3;
        } else {
            g_string_append_c(text, *at);
        }
    }
    return keep((struct span){text->str, text->str + text->len});
}

static bool read_memory(struct span value, uint64_t *memory) {
    for (struct span word; span_take_word(&value, &word);) {
        struct span name = span_take_until(&word, '=');
        for (int part = 0; part < MEMORY_PART_COUNT; part++)
            if (span_equals(name, memory_part_names[part]) &&
                !span_take_decimal(&word, &memory[part]))
                return false;
    }
    return true;
}

static bool read_name(struct span value, GHashTable *names) {
    uint64_t id;
    if (!span_take_decimal(&value, &id))
        return false;
    g_hash_table_insert(names, GSIZE_TO_POINTER(id), (void *)text_value(value, span_intern));
    return true;
}

static bool read_generated_code(struct span value, struct address_space *space) {
    uint64_t start, size;
    if (!span_take_hex(&value, &start) || !span_take_hex(&value, &size))
        return false;
    const char *name = text_value(value, span_intern);
    if (name)
        address_space_add_code(space, start, size, name);
    return true;
}

// Returns false for a known key with a bad value.
static bool read_fact(struct annotations *annotations, struct span key, struct span value) {
    struct profile_info *info = &annotations->profile->info;
    const struct {
        const char *key;
        const char **text;
        uint64_t *number;
    } facts[] = {
        {"run", .text = &info->run},
        {"host", .text = &info->host},
        {"reason", .text = &info->reason},
        {"sample", .text = &info->sampling},
        {"clock", .text = &info->clock},
        {"pid", .number = &info->pid},
        {"dump", .number = &info->dump},
        {"generation", .number = &info->generation},
        {"depth", .number = &info->depth},
        {"start", .number = (uint64_t *)&info->start_ns},
        {"time", .number = (uint64_t *)&info->time_ns},
        {"cpu-time", .number = &info->cpu_time_ns},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++) {
        if (!span_equals(key, facts[i].key))
            continue;
        if (facts[i].number)
            return span_take_decimal(&value, facts[i].number) && *facts[i].number <= INT64_MAX;
        *facts[i].text = text_value(value, span_intern);
    }
    if (span_equals(key, "thread"))
        return read_name(value, annotations->threads);
    if (span_equals(key, "label"))
        return read_name(value, annotations->labels);
    if (span_equals(key, "jit"))
        return read_generated_code(value, annotations->space);
    if (span_equals(key, "memory"))
        return read_memory(value, info->memory);
    if (span_equals(key, "program"))
        info->program = text_value(value, span_intern_path);
    else if (span_equals(key, "note") && !span_is_empty(value))
        profile_note(annotations->profile, "%s", text_value(value, span_intern));
    else if (span_equals(key, "lag") && !span_is_empty(value))
        profile_note(annotations->profile, "this profile lags behind the peak: %s",
                     text_value(value, span_intern));
    else if (span_equals(key, "end"))
        annotations->ended = true;
    return true;
}

static bool add_row_line(GArray *lines, struct span rest) {
    uint64_t row;
    if (!span_take_decimal(&rest, &row))
        return false;
    g_array_append_vals(lines, &(struct row_line){row, rest}, 1);
    return true;
}

bool annotations_add(struct annotations *annotations, struct span line, GError **error) {
    struct span rest = line;
    uint64_t version;
    if (!annotations->present) {
        annotations->present = span_take(&rest, "# hotheap:") && span_take_decimal(&rest, &version);
        return !annotations->present || version == FORMAT_VERSION ||
               reader_fail(error,
                           "the file has format version %" G_GUINT64_FORMAT
                           " and this hotheap reads version %d; use a newer release",
                           version, FORMAT_VERSION);
    }
    bool valid = true;
    if (span_take(&rest, "#r ")) {
        valid = add_row_line(annotations->row_lines, rest);
    } else if (span_take(&rest, "#b ")) {
        valid = add_row_line(annotations->cohort_lines, rest);
    } else if (span_take(&rest, "# ")) {
        struct span key = span_take_until(&rest, ':');
        valid = read_fact(annotations, key, rest);
    }
    return valid || reader_fail_line(error, annotations->file, line, "a number");
}

bool annotations_seal(struct annotations *annotations, size_t row_count, GError **error) {
    if (annotations->present && !annotations->ended)
        return reader_fail(error, "the file is cut short: its last line, \"# end\", is missing");
    address_space_seal(annotations->space);
    annotations->command = reader_command(&annotations->profile->info);
    annotations->by_row = g_new0(struct span, row_count);
    for (uint32_t i = 0; i < annotations->row_lines->len; i++) {
        struct row_line line = g_array_index(annotations->row_lines, struct row_line, i);
        if (line.row >= row_count || annotations->by_row[line.row].start)
            return reader_fail(error, "line %zu: there is no such row, or it has a #r line already",
                               span_line_number(annotations->file, line.fields.start));
        annotations->by_row[line.row] = line.fields;
    }
    return true;
}

static bool take_amount(struct span *text, double *amount) {
    span_take(text, ",");
    return span_take_number(text, amount) && *amount >= 0;
}

static bool take_name(struct span *text, GHashTable *names, const char **name) {
    uint64_t id;
    if (!span_take_decimal(text, &id))
        return false;
    *name = g_hash_table_lookup(names, GSIZE_TO_POINTER(id));
    return true;
}

static bool read_field(const struct annotations *annotations, struct span field,
                       struct row_details *details) {
    if (span_take(&field, "t="))
        return take_name(&field, annotations->threads, &details->key.thread);
    if (span_take(&field, "l="))
        return take_name(&field, annotations->labels, &details->key.label);
    if (span_take(&field, "v="))
        return take_amount(&field, &details->objects_variance) &&
               take_amount(&field, &details->bytes_variance);
    if (span_take(&field, "f=")) {
        bool valid = take_amount(&field, &details->timed_objects) &&
                     take_amount(&field, &details->lifetime_ns) &&
                     take_amount(&field, &details->short_lived);
        details->lifetime_ns *= 1000;
        return valid;
    }
    details->key.cut |= span_equals(field, "c");
    return true;
}

bool annotations_row(const struct annotations *annotations, size_t row, struct row_details *details,
                     GError **error) {
    *details = (struct row_details){.key.command = annotations->command};
    struct span line = annotations->by_row[row], rest = line, field;
    while (!span_is_empty(rest) && span_take_word(&rest, &field))
        if (!read_field(annotations, field, details))
            return reader_fail_line(error, annotations->file, line, "numbers in each field");
    return true;
}

bool annotations_add_cohorts(const struct annotations *annotations, const uint32_t *samples,
                             size_t row_count, GError **error) {
    struct profile *profile = annotations->profile;
    struct column *objects = profile_find_column(profile, COLUMN_INUSE_OBJECTS);
    struct column *bytes = profile_find_column(profile, COLUMN_INUSE_SPACE);
    for (uint32_t i = 0; i < annotations->cohort_lines->len; i++) {
        struct row_line line = g_array_index(annotations->cohort_lines, struct row_line, i);
        struct span rest = line.fields;
        struct cohort cohort;
        uint64_t generation;
        if (line.row >= row_count || !span_take_decimal(&rest, &generation) ||
            !take_amount(&rest, &cohort.objects_variance) ||
            !take_amount(&rest, &cohort.bytes_variance))
            return reader_fail_line(error, annotations->file, line.fields,
                                    "a row that exists, a generation and two variances");
        cohort.sample = samples[line.row];
        cohort.generation = (uint32_t)generation;
        g_array_append_val(profile->cohorts, cohort);
        column_add(objects, cohort.sample, 0, cohort.objects_variance);
        column_add(bytes, cohort.sample, 0, cohort.bytes_variance);
    }
    return true;
}
