#include "view/tui/rows.h"

// Chains with less than this part of their row are left out. Without a bound, a busy allocation
// site would unfold into millions of entries.
static const double LEAST_CHAIN = 0.005;

struct unfolding {
    struct rows *rows;
    const GArray *outline;
    uint64_t unfold_all;
};

void rows_init(struct rows *rows) {
    *rows = (struct rows){
        .outlines = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .unfolded = g_hash_table_new(NULL, NULL),
        .shown = g_array_new(false, false, sizeof(struct browser_row)),
    };
}

void rows_clear(struct rows *rows) {
    g_clear_pointer(&rows->table, g_array_unref);
    g_hash_table_unref(rows->outlines);
    g_hash_table_unref(rows->unfolded);
    g_array_unref(rows->shown);
}

static int compare_names(const void *left, const void *right, void *sites) {
    const struct row *a = left, *b = right;
    const struct site *site = sites;
    return g_ascii_strcasecmp(site[a->site].name, site[b->site].name);
}

void rows_weigh(struct rows *rows) {
    g_clear_pointer(&rows->table, g_array_unref);
    g_hash_table_remove_all(rows->outlines);
    rows->table =
        table_rows(rows->weights, rows->sorting == SORT_BY_CHILDREN ? ORDER_BY_CUM : ORDER_BY_FLAT);
    if (rows->sorting == SORT_BY_NAME)
        g_array_sort_with_data(rows->table, compare_names, rows->weights->tree->sites);
}

static const GArray *outline_of(struct rows *rows, const struct row *row) {
    GArray *outline = g_hash_table_lookup(rows->outlines, GUINT_TO_POINTER(row->site));
    if (!outline) {
        double width = rows->weights->width[ROOT_NODE];
        double size = MAX(fabs(row->cum.value), fabs(row->flat.value)); // a change may cancel
        struct outline_options options = {
            .bottom_up = !rows->callees,
            .site = row->site,
            .min_fraction = width > 0 ? LEAST_CHAIN * size / width : 0,
        };
        outline = outline_entries(rows->weights, &options);
        g_hash_table_insert(rows->outlines, GUINT_TO_POINTER(row->site), outline);
    }
    return outline;
}

static uint64_t extend_path(uint64_t path, uint32_t site) {
    path = (path + site + 1) * 0x9e3779b97f4a7c15;
    return path ^ path >> 29;
}

static const struct outline_entry *entry_at(const struct unfolding *unfolding, guint index) {
    return &g_array_index(unfolding->outline, struct outline_entry, index);
}

static bool is_below(const struct unfolding *unfolding, guint index, guint ancestor) {
    return index < unfolding->outline->len &&
           entry_at(unfolding, index)->depth > entry_at(unfolding, ancestor)->depth;
}

// Whether an entry has just one child, so that there is nothing to choose.
static bool continues(const struct unfolding *unfolding, guint index) {
    guint next = index + 2;
    while (is_below(unfolding, next, index + 1))
        next++;
    return is_below(unfolding, index + 1, index) && !is_below(unfolding, next, index);
}

static bool is_unfolded(struct rows *rows, uint64_t path, bool by_force) {
    if (by_force)
        g_hash_table_add(rows->unfolded, (void *)path);
    return g_hash_table_contains(rows->unfolded, (void *)path);
}

// An unfolded entry whose children are being listed.
struct open_entry {
    uint64_t path;
    uint32_t level; // of its children
    bool by_force;
};

// As in perf, a chain without branches unfolds at once and is not indented further.
static void list_chains(const struct unfolding *unfolding, const struct browser_row *top) {
    g_autoptr(GArray) open = g_array_new(false, false, sizeof(struct open_entry)); // by depth
    struct open_entry root = {top->path, 1, top->path == unfolding->unfold_all};
    g_array_append_val(open, root);
    for (guint i = 1; i < unfolding->outline->len; i++) {
        const struct outline_entry *entry = entry_at(unfolding, i);
        if (entry->depth > open->len)
            continue;
        g_array_set_size(open, entry->depth);
        struct open_entry own = g_array_index(open, struct open_entry, entry->depth - 1);
        own.path = extend_path(own.path, entry->site);
        own.by_force |= own.path == unfolding->unfold_all;
        struct browser_row row = {own.path, entry->site, own.level, .all = entry->total, ' '};
        if (unfolding->rows->callees)
            row.self = entry->self;

        bool in_chain =
            entry_at(unfolding, i - 1)->depth < entry->depth && continues(unfolding, i - 1);
        if (is_below(unfolding, i + 1, i) && !(in_chain && continues(unfolding, i)))
            row.mark = is_unfolded(unfolding->rows, own.path, own.by_force) ? '-' : '+';
        g_array_append_val(unfolding->rows->shown, row);
        own.level += row.mark == '-';
        if (row.mark != '+')
            g_array_append_val(open, own);
    }
}

void rows_list(struct rows *rows, const struct prompt *search, uint64_t unfold_all) {
    const struct tree *tree = rows->weights->tree;
    g_array_set_size(rows->shown, 0);
    for (guint i = 0; i < rows->table->len; i++) {
        const struct row *site = &g_array_index(rows->table, struct row, i);
        if (!prompt_matches(search, tree->sites[site->site].name))
            continue;
        struct browser_row row = {
            extend_path(0, site->site), site->site, 0, site->flat, site->cum, ' '};
        if (tree->grouping < BY_THREAD)
            row.mark = is_unfolded(rows, row.path, row.path == unfold_all) ? '-' : '+';
        g_array_append_val(rows->shown, row);
        if (row.mark == '-')
            list_chains(&(struct unfolding){rows, outline_of(rows, site), unfold_all}, &row);
    }
}

void rows_toggle(struct rows *rows, const struct browser_row *row) {
    if (row->mark != ' ' && !g_hash_table_remove(rows->unfolded, (void *)row->path))
        g_hash_table_add(rows->unfolded, (void *)row->path);
}
