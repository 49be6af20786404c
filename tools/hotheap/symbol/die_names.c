#include "symbol/die_names.h"

#include "symbol/demangle.h"

#include <dwarf.h>
#include <glib.h>

enum { MAX_HOPS = 32 };

struct die_names {
    GHashTable *children;  // arrays of Dwarf_Die by the address of their parent
    GHashTable *qualified; // names by the address of their declaration
};

struct die_names *die_names_new(void) {
    struct die_names *names = g_new(struct die_names, 1);
    names->children = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    names->qualified = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return names;
}

void die_names_free(struct die_names *names) {
    g_hash_table_unref(names->children);
    g_hash_table_unref(names->qualified);
    g_free(names);
}

// DWARF has no link to a parent, so the way to an entry is found from the top. This takes one step.
static bool step_towards(struct die_names *names, Dwarf_Die *die, const Dwarf_Die *target) {
    GArray *children = g_hash_table_lookup(names->children, die->addr);
    if (!children) {
        children = g_array_new(false, false, sizeof(Dwarf_Die));
        Dwarf_Die child;
        for (int end = dwarf_child(die, &child); !end; end = dwarf_siblingof(&child, &child))
            g_array_append_val(children, child);
        g_hash_table_insert(names->children, die->addr, children);
    }
    if (children->len == 0)
        return false;
    const Dwarf_Die *child = &g_array_index(children, Dwarf_Die, 0);
    for (guint count = children->len; count > 1; count -= count / 2)
        if (child[count / 2].addr <= target->addr)
            child += count / 2;
    *die = *child;
    return die->addr < target->addr;
}

static const char *name_of(struct die_names *names, Dwarf_Die *die, int hops);

// Adds one of the entries around a function to its name. Returns whether it was an unnamed type.
static bool append_scope(struct die_names *names, GString *text, Dwarf_Die *scope, int hops) {
    const char *name = dwarf_diename(scope);
    switch (dwarf_tag(scope)) {
    case DW_TAG_namespace:
        g_string_append_printf(text, "%s::", name ?: "(anonymous namespace)");
        return false;
    case DW_TAG_subprogram: {
        g_autofree char *function = demangle_symbol(name_of(names, scope, hops + 1) ?: "", false);
        g_string_printf(text, "%s::", function);
        return false;
    }
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        if (name)
            g_string_append_printf(text, "%s::", name);
        return !name;
    default:
        return false;
    }
}

static const char *qualify(struct die_names *names, Dwarf_Die *declaration, const char *name,
                           int hops) {
    Dwarf_Die scope;
    if (!dwarf_diecu(declaration, &scope, NULL, NULL))
        return name;
    int language = dwarf_srclang(&scope);
    if (language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11)
        return name;
    char *known = g_hash_table_lookup(names->qualified, declaration->addr);
    if (known)
        return known;
    GString *text = g_string_new(NULL);
    bool in_unnamed_type = false;
    while (step_towards(names, &scope, declaration))
        in_unnamed_type = append_scope(names, text, &scope, hops);
    if (in_unnamed_type && g_str_has_prefix(name, "operator()"))
        g_string_append(text, "{lambda}::");
    g_string_append(text, name);
    g_hash_table_insert(names->qualified, declaration->addr, text->str);
    return g_string_free(text, false);
}

static const char *name_of(struct die_names *names, Dwarf_Die *die, int hops) {
    Dwarf_Die declaration = *die;
    const char *name = NULL;
    for (; hops < MAX_HOPS; hops++) {
        Dwarf_Attribute attribute;
        const char *mangled =
            dwarf_formstring(dwarf_attr(&declaration, DW_AT_linkage_name, &attribute)
                                 ?: dwarf_attr(&declaration, DW_AT_MIPS_linkage_name, &attribute));
        // In C this holds an assembler alias, such as __GI_memcpy.
        if (mangled && (g_str_has_prefix(mangled, "_Z") || g_str_has_prefix(mangled, "_R")))
            return mangled;
        name = name ?: dwarf_formstring(dwarf_attr(&declaration, DW_AT_name, &attribute));
        Dwarf_Die origin;
        if (!dwarf_formref_die(dwarf_attr(&declaration, DW_AT_abstract_origin, &attribute)
                                   ?: dwarf_attr(&declaration, DW_AT_specification, &attribute),
                               &origin))
            return name ? qualify(names, &declaration, name, hops) : NULL;
        declaration = origin;
    }
    return name;
}

const char *die_names_get(struct die_names *names, Dwarf_Die *die) {
    return name_of(names, die, 0);
}
