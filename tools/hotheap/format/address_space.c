#include "format/address_space.h"

#include "model/range_map.h"

enum { CACHE_BITS = 14 };

struct mapping {
    struct module module; // without a path if it is anonymous
    uint32_t id;          // once sealed
};

struct known_address {
    uint64_t address;
    uint32_t location; // NO_LOCATION in an empty slot
    bool in_allocator;
};

// A frame of the last stack that was read from text.
struct text_frame {
    uint32_t tail; // the length of the text from the blank before its address to the end
    uint32_t location, node;
    bool in_allocator;
};

struct address_space {
    struct profile *profile;
    GPtrArray *mappings;       // struct mapping
    GTree *mapped, *generated; // to those, and to struct translation
    GPtrArray *translations;
    bool has_maps, has_unmapped_address;
    uint32_t depth;
    uint32_t stack[MAX_STACK_DEPTH];
    struct span last_text;
    uint32_t last_depth, deepest;
    struct text_frame last_frames[MAX_STACK_DEPTH]; // root first
    struct known_address cache[1 << CACHE_BITS];
};

struct address_space *address_space_new(struct profile *profile) {
    struct address_space *space = g_new(struct address_space, 1);
    space->profile = profile;
    space->mappings = g_ptr_array_new_with_free_func(g_free);
    space->translations = g_ptr_array_new_with_free_func(g_free);
    space->mapped = range_map_new();
    space->generated = range_map_new();
    space->has_maps = space->has_unmapped_address = false;
    space->depth = space->last_depth = space->deepest = 0;
    space->last_text = span_of("");
    memset(space->cache, 0, sizeof space->cache);
    return space;
}

void address_space_free(struct address_space *space) {
    g_tree_unref(space->mapped);
    g_tree_unref(space->generated);
    g_ptr_array_unref(space->mappings);
    g_ptr_array_unref(space->translations);
    g_free(space);
}

// `rest` is "r-xp OFFSET DEVICE INODE PATH".
static bool parse_kernel_mapping(struct span rest, struct module *mapping, bool *executable) {
    struct span permissions, device, inode;
    if (!span_take_word(&rest, &permissions) || span_length(permissions) != 4 ||
        !span_take_hex(&rest, &mapping->offset) || !span_take_word(&rest, &device) ||
        !memchr(device.start, ':', span_length(device)) || !span_take_word(&rest, &inode))
        return false;
    *executable = permissions.start[2] == 'x';
    if (!*executable)
        return true;
    span_skip_blanks(&rest);
    span_drop_suffix(&rest, DELETED_SUFFIX);
    mapping->path = span_intern_path(rest);
    return true;
}

// `rest` is "PATH (@OFFSET) BUILDID", where the path may hold anything.
static bool parse_identified_mapping(struct span rest, struct module *mapping) {
    const char *at = memrchr(rest.start, '@', span_length(rest));
    if (!at)
        return false;
    struct span path = {rest.start, at}, tail = {at + 1, rest.end}, build_id;
    if (!span_drop_suffix(&path, " (") || !span_take_hex(&tail, &mapping->offset) ||
        !span_take(&tail, ")"))
        return false;
    span_skip_blanks(&path);
    mapping->path = span_intern_path(path);
    if (span_take_word(&tail, &build_id))
        mapping->build_id = reader_build_id(build_id);
    return true;
}

void address_space_add_line(struct address_space *space, struct span line) {
    struct module module = {0};
    bool executable = true;
    if (!span_take_hex(&line, &module.start) || !span_take(&line, "-") ||
        !span_take_hex(&line, &module.limit) ||
        !(parse_kernel_mapping(line, &module, &executable) ||
          parse_identified_mapping(line, &module)))
        return;
    space->has_maps = true;
    // A segment with a build id has two lines.
    const struct address_range *known = range_map_find(space->mapped, module.start);
    if (!executable || (known && known->start == module.start && !module.build_id))
        return;
    struct mapping *mapping = g_memdup2(&(struct mapping){.module = module}, sizeof *mapping);
    g_ptr_array_add(space->mappings, mapping);
    range_map_add(space->mapped, (struct address_range){module.start, module.limit,
                                                        module.start - module.offset, mapping});
}

void address_space_add_code(struct address_space *space, uint64_t start, uint64_t size,
                            const char *name) {
    struct translation code = {.start = start, .size = size, .name = name};
    void *kept = g_memdup2(&code, sizeof code);
    g_ptr_array_add(space->translations, kept);
    range_map_add(space->generated, (struct address_range){start, start + size, .value = kept});
}

static bool may_be_program(const char *path) {
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    return path[0] != '[' && !g_str_has_suffix(name, ".so") && !strstr(name, ".so.");
}

static struct mapping *mapping_of(GTreeNode *node) {
    return ((const struct address_range *)g_tree_node_value(node))->value;
}

void address_space_seal(struct address_space *space) {
    struct profile_info *info = &space->profile->info;
    const char *program = NULL;
    for (GTreeNode *node = g_tree_node_first(space->mapped); node; node = g_tree_node_next(node)) {
        const char *path = mapping_of(node)->module.path;
        if (path && (path == info->program || (!program && may_be_program(path))))
            program = path;
    }
    if (!info->program)
        info->program = program;
    for (GTreeNode *node = g_tree_node_first(space->mapped); node; node = g_tree_node_next(node)) {
        struct mapping *mapping = mapping_of(node);
        mapping->module.is_program = mapping->module.path == program;
        if (mapping->module.path)
            mapping->id = catalog_module(space->profile->catalog, &mapping->module);
    }
}

static uint32_t generated_location(struct catalog *catalog, const struct translation *code,
                                   uint64_t address) {
    struct location place = {
        .offset = address, .address = address, .translation = catalog_translation(catalog, code)};
    struct frame frame = {.function = catalog_function(catalog, code->name)};
    return catalog_named_location(catalog, &place, &frame, 1);
}

static struct known_address resolve(struct address_space *space, uint64_t address) {
    struct catalog *catalog = space->profile->catalog;
    struct known_address known = {.address = address};
    const struct address_range *code = range_map_find(space->generated, address);
    const struct address_range *range = range_map_find(space->mapped, address);
    const struct mapping *mapping = range ? range->value : NULL;
    if (code) {
        known.location = generated_location(catalog, code->value, address);
    } else if (mapping && mapping->id) {
        const char *path = mapping->module.path;
        known.location = catalog_location(catalog, mapping->id, address - range->bias, address);
        known.in_allocator = strstr(path, "/libjemalloc") || strstr(path, "/libtcmalloc");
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

bool address_space_push(struct address_space *space, uint64_t address, GError **error) {
    if (space->depth == MAX_STACK_DEPTH)
        return reader_fail_depth(error);
    space->stack[space->depth++] = look_up(space, address)->location;
    return true;
}

uint32_t address_space_end_stack(struct address_space *space) {
    uint32_t node = catalog_stack(space->profile->catalog, space->stack, space->depth);
    space->depth = 0;
    return node;
}

static size_t common_suffix_length(struct span a, struct span b) {
    size_t most = MIN(span_length(a), span_length(b)), length = 0;
    const size_t stride = sizeof(uint64_t);
    while (length + stride <= most &&
           memcmp(a.end - length - stride, b.end - length - stride, stride) == 0)
        length += stride;
    while (length < most && *(a.end - length - 1) == *(b.end - length - 1))
        length++;
    return length;
}

// Neighbouring rows mostly end in the same callers, whose text is then compared and not parsed.
bool address_space_take_stack(struct address_space *space, struct span *text, uint32_t *node,
                              GError **error) {
    struct text_frame *frames = space->last_frames;
    size_t common = common_suffix_length(*text, space->last_text);
    uint32_t kept = space->last_depth;
    while (kept && frames[kept - 1].tail > common)
        kept--;
    space->last_text = *text;
    space->last_depth = 0;

    // The new frames come leaf first, so they fill the array from its far end.
    struct span head = {text->start, text->end - (kept ? frames[kept - 1].tail : 0)};
    uint32_t first_new = MAX_STACK_DEPTH;
    while (!span_is_empty(head)) {
        uint32_t tail = (uint32_t)(text->end - head.start);
        uint64_t address;
        if (!is_blank(*head.start) || !span_take_hex(&head, &address)) {
            span_skip_blanks(&head);
            if (span_is_empty(head))
                break;
            text->start = head.start;
            return true;
        }
        if (first_new == kept)
            return reader_fail_depth(error);
        const struct known_address *known = look_up(space, address - 1);
        frames[--first_new] =
            (struct text_frame){tail, known->location, .in_allocator = known->in_allocator};
    }
    uint32_t depth = kept;
    for (; first_new < MAX_STACK_DEPTH; first_new++, depth++) {
        frames[depth] = frames[first_new];
        frames[depth].node =
            catalog_node(space->profile->catalog, depth ? frames[depth - 1].node : ROOT_NODE,
                         frames[depth].location);
    }
    space->last_depth = depth;
    space->deepest = MAX(space->deepest, depth);
    while (depth && frames[depth - 1].in_allocator)
        depth--;
    *node = depth ? frames[depth - 1].node : ROOT_NODE;
    text->start = text->end;
    return true;
}

uint32_t address_space_deepest(const struct address_space *space) {
    return space->deepest;
}

bool address_space_check(const struct address_space *space, struct span text, GError **error) {
    if (!space->has_unmapped_address)
        return true;
    if (!span_is_empty(text) && text.end[-1] != '\n')
        return reader_fail(error, "the file is cut short in its list of mapped libraries");
    if (!space->has_maps)
        profile_note(space->profile, "the profile lists no mapped libraries, so only a program "
                                     "linked at a fixed address and given as BINARY can be named");
    return true;
}
