// Folded stacks: a line `root;caller;leaf VALUE` for each.
#include "format/reader.h"

static bool take_stack_line(struct span *text, struct span *line) {
    while (span_take_line(text, line)) {
        struct span rest = *line;
        if (!span_is_empty(rest) && !span_take(&rest, "# ") && !span_equals(rest, "#"))
            return true;
    }
    return false;
}

// Leaves the stack in `line`.
static bool take_value(struct span *line, double *value) {
    const char *start = line->start;
    struct span number = span_take_last_word(line);
    if (number.start == start)
        return false;
    span_skip_blanks(line);
    return span_take_number(&number, value) && span_is_empty(number);
}

static bool recognizes(struct span file) {
    struct span line;
    double value;
    return take_stack_line(&file, &line) && !memchr(line.start, '\0', span_length(line)) &&
           take_value(&line, &value);
}

// Perl pprof's --collapsed marks inlined frames, and adds addresses to tell equal names apart.
static struct span without_marks(struct span name) {
    const size_t address_length = strlen("<0000000000401136>");
    span_drop_suffix(&name, "[inline]");
    if (span_length(name) > address_length) {
        struct span mark = {name.end - address_length, name.end};
        uint64_t address;
        if (span_take(&mark, "<") && span_take_hex(&mark, &address) && span_equals(mark, ">"))
            name.end -= address_length;
    }
    return name;
}

static uint32_t location_named(struct catalog *catalog, struct span_map *known, struct span name) {
    uint32_t *location = span_map_value(known, name);
    if (*location == NO_LOCATION) {
        const char *text = span_intern(without_marks(name));
        struct frame frame = {.function = catalog_function(catalog, text ? text : "[unknown]")};
        *location = catalog_named_location(catalog, &(struct location){0}, &frame, 1);
    }
    return *location;
}

static bool read_lines(struct profile *profile, struct span file, struct span_map *known,
                       GError **error) {
    struct column *column = profile_column(profile, COLUMN_SAMPLES, UNIT_COUNT);
    profile->default_column = column;
    g_autofree uint32_t *stack = g_new(uint32_t, MAX_STACK_DEPTH);
    for (struct span text = file, line; take_stack_line(&text, &line);) {
        struct span frames = line;
        double value;
        if (!take_value(&frames, &value))
            return reader_fail_line(error, file, line, "a folded stack, a space and a number");
        uint32_t leaf = MAX_STACK_DEPTH;
        while (!span_is_empty(frames)) {
            if (leaf == 0)
                return reader_fail_depth(error);
            stack[--leaf] = location_named(profile->catalog, known, span_take_until(&frames, ';'));
        }
        struct sample key = {
            .node = catalog_stack(profile->catalog, stack + leaf, MAX_STACK_DEPTH - leaf)};
        column_add(column, catalog_sample(profile->catalog, &key), value, 0);
    }
    return true;
}

static bool read_folded(struct profile *profile, struct span file, GError **error) {
    profile->info.format = intern("folded stacks");
    struct span_map known;
    span_map_init(&known);
    bool read = reader_check_lines(file, error) && read_lines(profile, file, &known, error);
    span_map_clear(&known);
    return read;
}

const struct reader folded_reader = {recognizes, read_folded};
