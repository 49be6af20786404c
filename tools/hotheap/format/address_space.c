#include "format/address_space.h"

enum { CACHE_BITS = 14 };

struct range {
    uint64_t start, limit;
    uint32_t order; // in the file
    // Of a mapping:
    uint64_t offset;
    const char *build_id;
    uint32_t module;
    const char *name; // a mapping's path, or the name of generated code
};

struct known_address {
    uint64_t address;
    uint32_t location; // NO_LOCATION in an empty slot
    bool in_allocator;
};

struct address_space {
    struct profile *profile;
    GArray *mappings, *generated; // struct range, by start once sealed
    bool has_maps, has_unmapped_address;
    uint32_t depth;
    uint32_t stack[MAX_STACK_DEPTH];
    struct known_address cache[1 << CACHE_BITS];
};

struct address_space *address_space_new(struct profile *profile) {
    struct address_space *space = g_new(struct address_space, 1);
    space->profile = profile;
    space->mappings = g_array_new(false, false, sizeof(struct range));
    space->generated = g_array_new(false, false, sizeof(struct range));
    space->has_maps = space->has_unmapped_address = false;
    space->depth = 0;
    memset(space->cache, 0, sizeof space->cache);
    return space;
}

void address_space_free(struct address_space *space) {
    g_array_unref(space->mappings);
    g_array_unref(space->generated);
    g_free(space);
}

// `rest` is "r-xp OFFSET DEVICE INODE PATH".
static bool parse_kernel_mapping(struct span rest, struct range *mapping, bool *executable) {
    struct span permissions, device, inode;
    if (!span_take_word(&rest, &permissions) || span_length(permissions) != 4 ||
        !span_take_hex(&rest, &mapping->offset) || !span_take_word(&rest, &device) ||
        !memchr(device.start, ':', span_length(device)) || !span_take_word(&rest, &inode))
        return false;
    *executable = permissions.start[2] == 'x';
    if (!*executable)
        return true;
    span_skip_blanks(&rest);
    span_drop_suffix(&rest, " (deleted)");
    mapping->name = span_intern_path(rest);
    return true;
}

// `rest` is "PATH (@OFFSET) BUILDID", where the path may hold anything.
static bool parse_identified_mapping(struct span rest, struct range *mapping) {
    const char *at = memrchr(rest.start, '@', span_length(rest));
    if (!at)
        return false;
    struct span path = {rest.start, at}, tail = {at + 1, rest.end}, build_id;
    if (!span_drop_suffix(&path, " (") || !span_take_hex(&tail, &mapping->offset) ||
        !span_take(&tail, ")"))
        return false;
    span_skip_blanks(&path);
    mapping->name = span_intern_path(path);
    if (span_take_word(&tail, &build_id))
        mapping->build_id = reader_build_id(build_id);
    return true;
}

void address_space_add_line(struct address_space *space, struct span line) {
    struct range mapping = {.order = space->mappings->len};
    bool executable = true;
    if (!span_take_hex(&line, &mapping.start) || !span_take(&line, "-") ||
        !span_take_hex(&line, &mapping.limit) ||
        !(parse_kernel_mapping(line, &mapping, &executable) ||
          parse_identified_mapping(line, &mapping)))
        return;
    space->has_maps = true;
    if (executable)
        g_array_append_val(space->mappings, mapping);
}

void address_space_add_code(struct address_space *space, uint64_t start, uint64_t size,
                            const char *name) {
    struct range code = {
        .start = start, .limit = start + size, .order = space->generated->len, .name = name};
    g_array_append_val(space->generated, code);
}

static int compare_starts(const void *left, const void *right) {
    const struct range *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static bool may_be_program(const char *path) {
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    return path[0] != '[' && !g_str_has_suffix(name, ".so") && !strstr(name, ".so.");
}

void address_space_seal(struct address_space *space) {
    struct profile_info *info = &space->profile->info;
    g_array_sort(space->mappings, compare_starts);
    g_array_sort(space->generated, compare_starts);

    // A segment with a build id has two lines.
    struct range *mappings = (struct range *)space->mappings->data;
    uint32_t count = 0;
    for (uint32_t i = 0; i < space->mappings->len; i++)
        if (count == 0 || mappings[count - 1].start != mappings[i].start)
            mappings[count++] = mappings[i];
        else if (mappings[i].build_id)
            mappings[count - 1] = mappings[i];
    g_array_set_size(space->mappings, count);

    const char *program = NULL;
    for (uint32_t i = 0; i < count; i++) {
        const char *path = mappings[i].name;
        if (path && (path == info->program || (!program && may_be_program(path))))
            program = path;
    }
    if (!info->program)
        info->program = program;
    for (struct range *mapping = mappings; count--; mapping++)
        if (mapping->name)
            mapping->module = catalog_module(
                space->profile->catalog, &(struct module){.path = mapping->name,
                                                          .build_id = mapping->build_id,
                                                          .is_program = mapping->name == program,
                                                          .start = mapping->start,
                                                          .limit = mapping->limit,
                                                          .offset = mapping->offset});
}

static const struct range *find_range(const GArray *ranges, uint64_t address) {
    enum { OVERLAPS_TRIED = 64 };
    uint32_t low = 0, high = ranges->len;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (g_array_index(ranges, struct range, middle).start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct range *found = NULL;
    for (uint32_t i = low; i > 0 && low - i < OVERLAPS_TRIED; i--) {
        const struct range *range = &g_array_index(ranges, struct range, i - 1);
        if (address < range->limit && (!found || range->order > found->order))
            found = range;
    }
    return found;
}

static uint32_t generated_location(struct catalog *catalog, const struct range *code,
                                   uint64_t address) {
    struct translation translation = {
        .start = code->start, .size = code->limit - code->start, .name = code->name};
    struct location place = {.offset = address,
                             .address = address,
                             .translation = catalog_translation(catalog, &translation)};
    struct frame frame = {.function = catalog_function(catalog, code->name)};
    return catalog_named_location(catalog, &place, &frame, 1);
}

static struct known_address resolve(struct address_space *space, uint64_t address) {
    struct catalog *catalog = space->profile->catalog;
    struct known_address known = {.address = address};
    const struct range *code = find_range(space->generated, address);
    const struct range *mapping = find_range(space->mappings, address);
    if (code) {
        known.location = generated_location(catalog, code, address);
    } else if (mapping && mapping->module) {
        known.location = catalog_location(catalog, mapping->module,
                                          address - mapping->start + mapping->offset, address);
        known.in_allocator =
            strstr(mapping->name, "/libjemalloc") || strstr(mapping->name, "/libtcmalloc");
    } else {
        known.location = catalog_location(catalog, NO_MODULE, address, address);
        space->has_unmapped_address |= !mapping;
    }
    return known;
}

static inline const struct known_address *look_up(struct address_space *space, uint64_t address) {
    struct known_address *known = &space->cache[address * 0x9e3779b97f4a7c15 >> (64 - CACHE_BITS)];
    if (G_UNLIKELY(known->address != address || known->location == NO_LOCATION))
        *known = resolve(space, address);
    return known;
}

static inline bool push(struct address_space *space, uint32_t location, GError **error) {
    if (space->depth == MAX_STACK_DEPTH)
        return reader_fail_depth(error);
    space->stack[space->depth++] = location;
    return true;
}

bool address_space_push(struct address_space *space, uint64_t address, GError **error) {
    return push(space, look_up(space, address)->location, error);
}

bool address_space_push_text(struct address_space *space, struct span *text, GError **error) {
    for (uint64_t address; span_take_hex(text, &address);) {
        const struct known_address *known = look_up(space, address - 1);
        if ((space->depth || !known->in_allocator) && !push(space, known->location, error))
            return false;
    }
    return true;
}

uint32_t address_space_end_stack(struct address_space *space) {
    uint32_t node = catalog_stack(space->profile->catalog, space->stack, space->depth);
    space->depth = 0;
    return node;
}

bool address_space_check(const struct address_space *space, struct span file, GError **error) {
    if (!space->has_unmapped_address)
        return true;
    if (space->has_maps && file.end[-1] != '\n')
        return reader_fail(error, "the file is cut short in its list of mapped libraries");
    if (!space->has_maps)
        profile_note(space->profile, "the profile lists no mapped libraries, so only a program "
                                     "linked at a fixed address and given as BINARY can be named");
    return true;
}
