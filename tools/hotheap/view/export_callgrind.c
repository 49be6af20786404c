#include "analyze/callgraph.h"
#include "view/export.h"
#include "view/text.h"

// Objects, files and functions are each numbered, and spelt out only the first time.
struct callgrind {
    FILE *file;
    GHashTable *objects, *files, *functions;
};

static void write_name(FILE *file, const char *prefix, const char *key, GHashTable *numbers,
                       const char *name) {
    name = name && *name ? name : "???";
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, name));
    if (number) {
        fprintf(file, "%s%s=(%u)\n", prefix, key, number);
        return;
    }
    number = g_hash_table_size(numbers) + 1;
    g_hash_table_insert(numbers, (void *)name, GUINT_TO_POINTER(number));
    g_autofree char *text = text_name(name, SIZE_MAX);
    fprintf(file, "%s%s=(%u) %s\n", prefix, key, number, text);
}

// `prefix` is "c" for the target of a call.
static void write_site(const struct callgrind *out, const char *prefix, const struct site *site) {
    write_name(out->file, prefix, "ob", out->objects, site->module);
    write_name(out->file, prefix, "fl", out->files, site->file);
    write_name(out->file, prefix, "fn", out->functions,
               site->function ? site->function : site->name);
}

void export_callgrind(FILE *file, const struct weights *weights) {
    g_autoptr(GHashTable) objects = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) files = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
    const struct callgrind out = {file, objects, files, functions};
    const struct site *sites = weights->tree->sites;
    g_autoptr(Callgraph) graph = callgraph_new(weights, NULL);

    g_autofree char *event = g_strdup(weights->measure->name);
    g_strcanon(event, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    fprintf(file,
            "# callgrind format\nversion: 1\ncreator: hotheap " HOTHEAP_VERSION "\n"
            "positions: line\nevents: %s\nsummary: %.0f\n",
            event, weights->measure->total.value);
    for (uint32_t i = 0; i < graph->rows->len; i++) {
        const struct row *row = &g_array_index(graph->rows, struct row, i);
        fputc('\n', file);
        write_site(&out, "", &sites[row->site]);
        fprintf(file, "%u %.0f\n", sites[row->site].line, row->flat.value);
    }
    for (uint32_t i = 0; i < graph->edges->len; i++) {
        const struct edge *edge = &g_array_index(graph->edges, struct edge, i);
        fputc('\n', file);
        write_site(&out, "", &sites[edge->caller]);
        write_site(&out, "c", &sites[edge->callee]);
        // Samples do not count calls, and with a count of 0 readers take the cost as the caller's.
        fprintf(file, "calls=1 %u\n%u %.0f\n", sites[edge->callee].line, sites[edge->caller].line,
                edge->amount.value);
    }
}
