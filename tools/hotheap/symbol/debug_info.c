#include "symbol/debug_info.h"

#include "symbol/die_names.h"
#include "symbol/line_table.h"

#include <dwarf.h>

enum { MAX_NESTING = 256 };

// How much of a unit or function has been searched for the functions inside it.
enum search { SEARCH_NONE, SEARCH_USUAL_PLACES, SEARCH_EVERYWHERE };

// A unit, a function or an inlined call.
struct scope {
    Dwarf_Die die;
    struct ranges children; // an item is an index into `scopes`
    enum search searched;
    bool described; // the fields below are set
    const char *name;
    uint32_t start_line, call_file, call_line;
};

struct unit {
    struct line_table *lines;
    uint32_t scope;
};

struct debug_info {
    Dwarf *dwarf, *shared;
    const struct ranges *code;
    const struct line_sections *sections;
    struct ranges unit_ranges; // an item is the offset of the unit's entry
    bool every_unit_listed;
    GHashTable *units; // by that offset
    GArray *scopes;
    struct die_names *names;
};

static struct scope *scope_at(const struct debug_info *info, uint32_t index) {
    return &g_array_index(info->scopes, struct scope, index);
}

static uint64_t number_of(Dwarf_Attribute *attribute) {
    Dwarf_Word value;
    return dwarf_formudata(attribute, &value) == 0 ? value : 0;
}

// Linkers leave the ranges of the code that they drop at or near 0, where a PIE has real code.
static bool add_range(const struct debug_info *info, struct ranges *set, uint64_t start,
                      uint64_t end, uint64_t item) {
    bool real = start < end && ranges_find(info->code, start);
    if (real)
        ranges_add(set, start, end, item);
    return real;
}

static bool add_die_ranges(const struct debug_info *info, struct ranges *set, Dwarf_Die *die,
                           uint64_t item) {
    bool any = false;
    Dwarf_Addr base, start, end;
    if (dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges))
        for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
            any |= add_range(info, set, start, end, item);
    return any;
}

// Whether to look inside an entry of this tag. gcc and Rust also define functions inside types and
// inside other functions, but those make up most of a unit, so they are searched only on a miss.
static bool may_hold_functions(int tag, enum search search) {
    switch (tag) {
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
        return true;
    case DW_TAG_subprogram:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
        return search == SEARCH_EVERYWHERE;
    default:
        return false;
    }
}

static void collect_scopes(struct debug_info *info, Dwarf_Die *parent, int wanted_tag,
                           enum search search, int depth, struct ranges *found) {
    Dwarf_Die die;
    if (depth > MAX_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == wanted_tag && add_die_ranges(info, found, &die, info->scopes->len)) {
            struct scope scope = {.die = die};
            g_array_append_val(info->scopes, scope);
        }
        if (may_hold_functions(tag, search))
            collect_scopes(info, &die, wanted_tag, search, depth + 1, found);
    } while (dwarf_siblingof(&die, &die) == 0);
}

// The function or inlined call directly inside a scope that holds `address`.
static const struct range *find_child(struct debug_info *info, uint32_t index, int tag,
                                      enum search limit, uint64_t address) {
    for (;;) {
        struct scope scope = *scope_at(info, index); // collecting moves the array
        const struct range *child = ranges_find(&scope.children, address);
        if (child || scope.searched >= limit)
            return child;
        scope.searched++;
        scope.children.count = 0;
        collect_scopes(info, &scope.die, tag, scope.searched, 0, &scope.children);
        ranges_sort(&scope.children);
        *scope_at(info, index) = scope;
    }
}

static void list_indexed_units(struct debug_info *info) {
    Dwarf_Aranges *index;
    size_t count = 0;
    if (dwarf_getaranges(info->dwarf, &index, &count) != 0)
        return;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Addr start;
        Dwarf_Word size;
        Dwarf_Off unit;
        if (dwarf_getarangeinfo(dwarf_onearange(index, i), &start, &size, &unit) == 0)
            add_range(info, &info->unit_ranges, start, start + size, unit);
    }
    ranges_sort(&info->unit_ranges);
}

// clang leaves its units out of .debug_aranges.
static void list_other_units(struct debug_info *info) {
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < info->unit_ranges.count; i++)
        g_hash_table_add(listed, (void *)info->unit_ranges.ranges[i].item);
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL; !dwarf_get_units(info->dwarf, unit, &unit, NULL, NULL, &die, NULL);)
        if (!g_hash_table_contains(listed, (void *)dwarf_dieoffset(&die)))
            add_die_ranges(info, &info->unit_ranges, &die, dwarf_dieoffset(&die));
    ranges_sort(&info->unit_ranges);
    info->every_unit_listed = true;
}

static struct unit *open_unit(struct debug_info *info, Dwarf_Off offset) {
    Dwarf_Die die, split = {0};
    if (!dwarf_offdie(info->dwarf, offset, &die))
        return NULL;
    uint8_t type = 0;
    dwarf_cu_info(die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
    struct scope scope = {.die = type == DW_UT_skeleton && split.addr ? split : die};
    g_array_append_val(info->scopes, scope);

    Dwarf_Attribute attribute;
    const char *directory = dwarf_formstring(dwarf_attr(&die, DW_AT_comp_dir, &attribute));
    uint64_t lines =
        dwarf_attr(&die, DW_AT_stmt_list, &attribute) ? number_of(&attribute) : UINT64_MAX;
    struct unit *unit = g_new(struct unit, 1);
    *unit = (struct unit){.lines = line_table_new(info->sections, lines, directory, info->code),
                          .scope = info->scopes->len - 1};
    g_hash_table_insert(info->units, (void *)offset, unit);
    return unit;
}

static void free_unit(void *data) {
    struct unit *unit = data;
    line_table_free(unit->lines);
    g_free(unit);
}

// Where several units claim one inline function, the first holds the copy that the linker kept.
static struct unit *find_unit(struct debug_info *info, uint64_t address) {
    const struct range *range = ranges_find(&info->unit_ranges, address);
    if (!range && !info->every_unit_listed) {
        list_other_units(info);
        range = ranges_find(&info->unit_ranges, address);
    }
    if (!range)
        return NULL;
    return g_hash_table_lookup(info->units, (void *)range->item) ?: open_unit(info, range->item);
}

static const struct scope *describe(struct debug_info *info, uint32_t index, bool named) {
    struct scope *scope = scope_at(info, index);
    Dwarf_Attribute attribute;
    if (!scope->described) {
        scope->start_line =
            number_of(dwarf_attr_integrate(&scope->die, DW_AT_decl_line, &attribute));
        scope->call_file = number_of(dwarf_attr(&scope->die, DW_AT_call_file, &attribute));
        scope->call_line = number_of(dwarf_attr(&scope->die, DW_AT_call_line, &attribute));
        scope->described = true;
    }
    if (named && !scope->name)
        scope->name = die_names_get(info->names, &scope->die);
    return scope;
}

void debug_info_frames(struct debug_info *info, uint64_t address, const char *symbol,
                       GArray *frames) {
    struct symbol_frame frame = {.system_name = symbol};
    struct unit *unit = find_unit(info, address);
    uint32_t chain[MAX_NESTING], depth = 0, file;
    if (unit && line_table_find(unit->lines, address, &file, &frame.line))
        frame.file = line_table_file(unit->lines, file);

    const struct range *child =
        unit ? find_child(info, unit->scope, DW_TAG_subprogram, SEARCH_EVERYWHERE, address) : NULL;
    while (child && depth < MAX_NESTING) {
        chain[depth++] = child->item;
        child =
            find_child(info, child->item, DW_TAG_inlined_subroutine, SEARCH_USUAL_PLACES, address);
    }
    if (depth == 0)
        g_array_append_val(frames, frame);
    while (depth-- > 0) {
        bool named = depth > 0 || !symbol;
        const struct scope *scope = describe(info, chain[depth], named);
        frame.system_name = named ? scope->name : symbol;
        frame.start_line = scope->start_line;
        if (frame.system_name || depth == 0)
            g_array_append_val(frames, frame);
        if (depth > 0) {
            frame.file = line_table_file(unit->lines, scope->call_file);
            frame.line = scope->call_line;
        }
    }
}

struct debug_info *debug_info_new(const struct elf_file *file, const struct elf_file *shared,
                                  const struct line_sections *sections) {
    Dwarf *dwarf = file->header.e_ident[EI_DATA] == ELFDATA2LSB
                       ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL)
                       : NULL;
    if (!dwarf)
        return NULL;
    struct debug_info *info = g_new0(struct debug_info, 1);
    info->dwarf = dwarf;
    info->shared = shared ? dwarf_begin_elf(shared->elf, DWARF_C_READ, NULL) : NULL;
    if (info->shared)
        dwarf_setalt(dwarf, info->shared);
    info->code = &file->code;
    info->sections = sections;
    info->units = g_hash_table_new_full(NULL, NULL, NULL, free_unit);
    info->scopes = g_array_new(false, false, sizeof(struct scope));
    info->names = die_names_new();
    list_indexed_units(info);
    return info;
}

void debug_info_free(struct debug_info *info) {
    if (!info)
        return;
    for (guint i = 0; i < info->scopes->len; i++)
        ranges_clear(&scope_at(info, i)->children);
    g_array_unref(info->scopes);
    g_hash_table_unref(info->units);
    ranges_clear(&info->unit_ranges);
    die_names_free(info->names);
    dwarf_end(info->dwarf);
    dwarf_end(info->shared);
    g_free(info);
}
