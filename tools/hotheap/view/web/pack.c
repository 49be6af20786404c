#include "view/web/pack.h"

enum { LONGEST_COUNT = 10, WORD_BITS = 64 };

static void put_count(GByteArray *out, uint64_t count) {
    guint8 bytes[LONGEST_COUNT];
    guint length = 0;
    for (; count >= 0x80; count >>= 7)
        bytes[length++] = count | 0x80;
    bytes[length++] = count;
    g_byte_array_append(out, bytes, length);
}

static void put_amount(GByteArray *out, double amount) {
    if (fabs(amount) < 0x1p52 && amount == floor(amount)) {
        put_count(out, 2 * (uint64_t)fabs(amount) + (amount < 0));
        return;
    }
    uint64_t bits;
    memcpy(&bits, &amount, sizeof bits);
    bits = GUINT64_TO_LE(bits);
    put_count(out, 1);
    g_byte_array_append(out, (const guint8 *)&bits, sizeof bits);
}

// One field of every element of an array. Like next to like compresses best.
#define PUT_FIELD(out, elements, count, field)                                                     \
    for (uint32_t element = 0; element < (count); element++)                                       \
    put_count(out, (elements)[element].field)

struct place {
    uint32_t function, file, line;
};

void pack_tree(GByteArray *out, const struct shape *shape, struct names *names) {
    const struct tree *tree = shape->tree;
    const struct site left_out = {.name = g_intern_static_string("[left out]")};
    const struct shape_node *nodes = shape->nodes;
    g_autofree uint32_t *place_of = g_new0(uint32_t, tree->site_count + 1);
    g_autofree struct place *places = g_new0(struct place, tree->site_count + 1);
    uint32_t place_count = 1;
    for (uint32_t node = 1; node < shape->node_count; node++) {
        uint32_t id = nodes[node].site;
        if (place_of[id])
            continue;
        const struct site *site = id < tree->site_count ? &tree->sites[id] : &left_out;
        struct place *place = &places[place_of[id] = place_count++];
        place->function = names_function(names, site);
        if (tree->grouping == BY_LINE) {
            place->file = names_path(names, site->file);
            place->line = site->line;
        }
    }

    const struct function_origin *origins = (void *)names->origins->data;
    PUT_FIELD(out, origins, names->origins->len, module);
    PUT_FIELD(out, origins, names->origins->len, file);
    put_count(out, place_count);
    PUT_FIELD(out, places, place_count, function);
    PUT_FIELD(out, places, place_count, file);
    PUT_FIELD(out, places, place_count, line);
    put_count(out, shape->node_count);
    for (uint32_t node = 0; node < shape->node_count; node++)
        put_count(out, node ? nodes[node - 1].depth + 1 - nodes[node].depth : 0);
    for (uint32_t node = 0; node < shape->node_count; node++)
        put_count(out, place_of[nodes[node].site]);
    PUT_FIELD(out, nodes, shape->node_count, cell_count);
    for (guint cell = 0; cell < shape->cell_tags->len; cell++)
        put_count(out, g_array_index(shape->cell_tags, uint32_t, cell));
}

// Changes come by sample and leave by cell, added up. The bits do the sorting.
struct gathering {
    double *amounts;   // by cell
    uint64_t *touched; // a bit for each cell
    uint32_t cell_count;
};

static void gather(struct gathering *gathering, uint32_t cell, double amount) {
    uint64_t *word = &gathering->touched[cell / WORD_BITS], bit = 1ull << cell % WORD_BITS;
    gathering->cell_count += !(*word & bit);
    gathering->amounts[cell] += amount;
    *word |= bit;
}

static void put_group(GByteArray *out, struct gathering *gathering, uint32_t birth) {
    put_count(out, gathering->cell_count);
    put_count(out, birth);
    for (uint32_t word = 0, next = 0; gathering->cell_count > 0; word++) {
        for (uint64_t *bits = &gathering->touched[word]; *bits; *bits &= *bits - 1) {
            uint32_t cell = word * WORD_BITS + __builtin_ctzll(*bits);
            put_count(out, cell - next);
            put_amount(out, gathering->amounts[cell]);
            gathering->amounts[cell] = 0;
            gathering->cell_count--;
            next = cell + 1;
        }
    }
}

guint pack_track(GByteArray *out, const struct shape *shape, const struct track *track) {
    guint start = out->len;
    g_autofree double *amounts = g_new0(double, shape->cell_tags->len);
    g_autofree uint64_t *touched = g_new0(uint64_t, shape->cell_tags->len / WORD_BITS + 1);
    struct gathering gathering = {.amounts = amounts, .touched = touched};
    const struct change *changes = (void *)track->changes->data;
    for (guint dump = 0, i = 0; dump < track->dump_ends->len; dump++) {
        for (guint end = g_array_index(track->dump_ends, guint, dump); i < end; i++) {
            if (shape->cells[changes[i].sample] != NO_CELL)
                gather(&gathering, shape->cells[changes[i].sample], changes[i].amount);
            bool is_last = i + 1 == end || changes[i + 1].birth != changes[i].birth;
            if (is_last && gathering.cell_count > 0)
                put_group(out, &gathering, changes[i].birth);
        }
        put_count(out, 0);
    }
    return start;
}
