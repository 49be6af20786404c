// jemalloc's dumps: after the totals, each stack is a line of addresses and a `t*` line of counts.
// The lines for single threads repeat those counts.
#include "format/address_space.h"
#include "format/heap_counts.h"

#define HEADER "heap_v2/"
#define MAPS_HEADING "\nMAPPED_LIBRARIES:"

static bool recognizes(struct span file) {
    return span_take(&file, HEADER);
}

static bool take_counts(struct span line, struct heap_counts *counts) {
    return span_take(&line, "t*:") && heap_counts_take(&line, counts);
}

static bool take_filled_line(struct span *text, struct span *line) {
    span_skip_blanks(text);
    *line = *text;
    return span_take_line(text, line);
}

static bool read_stacks(struct profile *profile, struct address_space *space, struct span file,
                        struct span text, GError **error) {
    struct span line;
    struct heap_counts counts;
    uint64_t interval;
    take_filled_line(&text, &line);
    struct span rest = line;
    if (!span_take(&rest, HEADER) || !span_take_decimal(&rest, &interval))
        return reader_fail_line(error, file, line, HEADER "INTERVAL");
    if (!take_filled_line(&text, &line) || !take_counts(line, &counts))
        return reader_fail_line(error, file, line, "the totals");

    // Without prof_accum the bracketed numbers are 0, which is not to say that nothing was
    // allocated.
    struct heap_columns live, allocated;
    bool accumulates = counts.allocated.objects > 0;
    heap_columns_init(profile, interval, &live, accumulates ? &allocated : NULL);
    struct sample key = {.command = reader_command(&profile->info)};
    while (take_filled_line(&text, &line)) {
        rest = line;
        if (span_take(&rest, "t") || span_take(&rest, "#"))
            continue;
        if (span_take(&rest, "@") && !address_space_take_stack(space, &rest, &key.node, error))
            return false;
        if (!span_is_empty(rest))
            return reader_fail_line(error, file, rest, "@ and addresses");
        if (!take_filled_line(&text, &line) || !take_counts(line, &counts))
            return reader_fail_line(error, file, line, "t*: COUNT: BYTES [COUNT: BYTES]");
        uint32_t sample = catalog_sample(profile->catalog, &key);
        heap_pair_unsample(&counts.live, (double)interval);
        heap_columns_add(&live, sample, &counts.live);
        if (accumulates) {
            heap_pair_unsample(&counts.allocated, (double)interval);
            heap_columns_add(&allocated, sample, &counts.allocated);
        }
    }
    return true;
}

static bool read_jemalloc(struct profile *profile, struct span file, GError **error) {
    if (!reader_check_lines(file, error))
        return false;
    const char *heading = memmem(file.start, span_length(file), MAPS_HEADING, strlen(MAPS_HEADING));
    if (!heading)
        return reader_fail(error, "the file is cut short: it ends before MAPPED_LIBRARIES");
    g_autoptr(AddressSpace) space = address_space_new(profile);
    for (struct span maps = {heading, file.end}, line; span_take_line(&maps, &line);)
        address_space_add_line(space, line);
    address_space_seal(space);
    profile->info.format = intern("jemalloc heap dump");
    return read_stacks(profile, space, file, (struct span){file.start, heading}, error) &&
           address_space_check(space, file, error);
}

const struct reader jemalloc_reader = {recognizes, read_jemalloc};
