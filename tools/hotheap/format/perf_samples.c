#include "format/perf_samples.h"

#include <inttypes.h>

#include "format/jit_map.h"

enum { MAX_EVENTS = 256 };

struct perf_samples {
    struct profile *profile;
    struct column *count;
    struct span_map locations, commands, events; // the last two hold an index plus 1
    GPtrArray *command_names, *columns;
    GArray *frames; // of the location in hand
    uint32_t depth;
    uint32_t stack[MAX_STACK_DEPTH];
};

struct perf_samples *perf_samples_new(struct profile *profile, const char *format) {
    struct perf_samples *samples = g_new(struct perf_samples, 1);
    samples->profile = profile;
    samples->count = profile->default_column = profile_column(profile, COLUMN_SAMPLES, UNIT_COUNT);
    span_map_init(&samples->locations);
    span_map_init(&samples->commands);
    span_map_init(&samples->events);
    samples->command_names = g_ptr_array_new();
    samples->columns = g_ptr_array_new();
    samples->frames = g_array_new(false, false, sizeof(struct frame));
    samples->depth = 0;
    profile->info.kind = PROFILE_EVENTS;
    profile->info.format = intern(format);
    return samples;
}

void perf_samples_free(struct perf_samples *samples) {
    span_map_clear(&samples->locations);
    span_map_clear(&samples->commands);
    span_map_clear(&samples->events);
    g_ptr_array_unref(samples->command_names);
    g_ptr_array_unref(samples->columns);
    g_array_unref(samples->frames);
    g_free(samples);
}

static bool take_address(struct span *line, uint64_t *address) {
    return span_take_hex(line, address) && (span_is_empty(*line) || is_blank(*line->start));
}

bool perf_is_frame(struct span line) {
    uint64_t address;
    return take_address(&line, &address);
}

// Both a symbol and a path may hold spaces and brackets, but only a path begins with / or [.
static struct span take_object(struct span *line) {
    struct span rest = *line;
    if (!span_drop_suffix(&rest, ")"))
        return (struct span){0};
    for (const char *open; (open = memrchr(rest.start, '(', span_length(rest))); rest.end = open) {
        if (open > rest.start && is_blank(open[-1]) && (open[1] == '/' || open[1] == '[')) {
            struct span object = {open + 1, line->end - 1};
            span_drop_suffix(&object, DELETED_SUFFIX);
            line->end = open;
            return span_equals(object, "[unknown]") ? (struct span){0} : object;
        }
    }
    return (struct span){0};
}

// Leaves the bare symbol, and returns the offset in it or UINT64_MAX.
static uint64_t take_symbol_offset(struct span *symbol) {
    span_skip_blanks(symbol);
    span_trim_end(symbol);
    const char *plus = memrchr(symbol->start, '+', span_length(*symbol));
    struct span tail = {plus ? plus + 1 : symbol->end, symbol->end};
    uint64_t offset;
    if (!span_starts_with(tail, "0x") || !span_take_hex(&tail, &offset) || !span_is_empty(tail))
        return UINT64_MAX;
    symbol->end = plus;
    return offset;
}

// perf prints an address in the process or in the file, depending on its version and options.
static const char *name_of_unknown(const char *object, uint64_t address) {
    g_autofree char *base = object ? g_path_get_basename(object) : NULL;
    g_autofree char *name = g_strdup_printf("%s%s0x%" PRIx64, base ?: "", base ? "@" : "", address);
    return span_intern(span_of(name));
}

static void read_frame(struct perf_samples *samples, struct span line, struct location *place) {
    struct catalog *catalog = samples->profile->catalog;
    span_drop_suffix(&line, " (inlined)");
    const char *object = span_intern_path(take_object(&line));
    if (object)
        place->module = catalog_module(catalog, &(struct module){.path = object});
    uint64_t offset = take_symbol_offset(&line);
    const char *name = span_equals(line, "[unknown]") ? NULL : span_intern(line);
    if (name && (jit_is_module(object) || jit_kind_of_name(name)))
        place->translation = catalog_translation(
            catalog,
            &(struct translation){.name = name,
                                  .start = offset == UINT64_MAX ? 0 : place->address - offset});
    struct frame frame = {
        .function = catalog_function(catalog, name ?: name_of_unknown(object, place->address))};
    g_array_append_val(samples->frames, frame);
}

static void read_source_line(struct span line, struct frame *frame) {
    span_drop_suffix(&line, " (inlined)");
    span_skip_blanks(&line);
    const char *colon = memrchr(line.start, ':', span_length(line));
    uint64_t number;
    if (colon && span_take_decimal(&(struct span){colon + 1, line.end}, &number) && number) {
        frame->file = span_intern_path((struct span){line.start, colon});
        frame->line = (uint32_t)number;
    }
}

static uint32_t read_location(struct perf_samples *samples, struct span text) {
    GArray *frames = g_array_set_size(samples->frames, 0);
    struct location place = {0};
    for (struct span line; span_take_line(&text, &line) && frames->len <= MAX_STACK_DEPTH;) {
        struct span rest = line;
        if (take_address(&rest, &place.offset)) {
            place.address = place.offset;
            read_frame(samples, rest, &place);
        } else if (frames->len) {
            read_source_line(line, &g_array_index(frames, struct frame, frames->len - 1));
        } else {
            return NO_LOCATION;
        }
    }
    place.offset = place.address;
    return frames->len ? catalog_named_location(samples->profile->catalog, &place,
                                                (struct frame *)frames->data, frames->len)
                       : NO_LOCATION;
}

bool perf_samples_push(struct perf_samples *samples, struct span file, struct span text,
                       GError **error) {
    uint32_t *location = span_map_value(&samples->locations, text);
    if (*location == NO_LOCATION && (*location = read_location(samples, text)) == NO_LOCATION)
        return reader_fail_line(error, file, text, "an address and a symbol");
    if (samples->depth == MAX_STACK_DEPTH || samples->frames->len > MAX_STACK_DEPTH)
        return reader_fail_depth(error);
    samples->stack[samples->depth++] = *location;
    return true;
}

// "cycles:pu" and "cycles/period=1000/" are cycles.
static struct span without_modifiers(struct span event) {
    struct span terms = event, name = span_take_until(&terms, '/');
    if (span_take(&terms, "period=") || span_take(&terms, "freq=") ||
        span_take(&terms, "call-graph="))
        return name;
    const char *start = event.end;
    while (start > event.start && start[-1] && strchr("ukhIGHpPSDWebR", start[-1]))
        start--;
    return start - 1 > event.start && start[-1] == ':' ? (struct span){event.start, start - 1}
                                                       : event;
}

static struct column *new_column(struct perf_samples *samples, struct span event, bool has_period,
                                 GError **error) {
    struct profile *profile = samples->profile;
    if (samples->columns->len == MAX_EVENTS) {
        reader_fail(error, "there are more events than the limit of %d", MAX_EVENTS);
        return NULL;
    }
    const char *name = span_intern(without_modifiers(event)) ?: "period";
    struct column *namesake = profile_find_column(profile, name);
    if (namesake && g_ptr_array_find(samples->columns, namesake, NULL))
        name = span_intern(event) ?: name;
    bool is_clock = g_str_has_prefix(name, "cpu-clock") || g_str_has_prefix(name, "task-clock");
    const char *unit = is_clock && has_period ? UNIT_NANOSECONDS : UNIT_COUNT;
    struct column *column = profile_column(profile, name, unit);
    if (!g_str_equal(column->unit, unit)) {
        reader_fail(error, "%s has periods in one file and none in another", name);
        return NULL;
    }
    if (!samples->columns->len || is_clock || g_str_equal(name, "cycles"))
        profile->default_column = column;
    return column;
}

bool perf_samples_add(struct perf_samples *samples, struct span command, struct span event,
                      uint64_t period, GError **error) {
    struct catalog *catalog = samples->profile->catalog;
    uint32_t *known = span_map_value(&samples->commands, command);
    if (!*known) {
        g_ptr_array_add(samples->command_names, (void *)span_intern(command));
        *known = samples->command_names->len;
    }
    const char *name = samples->command_names->pdata[*known - 1];
    uint32_t key = catalog_sample(
        catalog, &(struct sample){.node = catalog_stack(catalog, samples->stack, samples->depth),
                                  .thread = name,
                                  .command = name});
    samples->depth = 0;
    column_add(samples->count, key, 1, 1);
    if (span_is_empty(event) && !period)
        return true;

    known = span_map_value(&samples->events, event);
    if (!*known) {
        struct column *column = new_column(samples, event, period, error);
        if (!column)
            return false;
        g_ptr_array_add(samples->columns, column);
        *known = samples->columns->len;
    }
    struct column *column = samples->columns->pdata[*known - 1];
    double weight = period ? (double)period : 1;
    if (column != samples->count)
        column_add(column, key, weight, period ? weight * (weight - 1) : 1);
    return true;
}
