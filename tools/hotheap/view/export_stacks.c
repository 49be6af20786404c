// The formats that spell out every stack.
#include "view/export.h"
#include "view/json_values.h"
#include "view/text.h"

struct spelling {
    const struct weights *weights;
    GString **words; // by site, each ending in the separator
    GString *stack;  // the words from the root to the node being visited
    FILE *file;
    // Gets the stack without its last separator.
    void (*write)(const struct spelling *spelling, size_t length, double value);
    GString *values; // for speedscope, which lists them after the stacks
};

static bool enter_node(uint32_t node, void *context) {
    struct spelling *spelling = context;
    const struct weights *weights = spelling->weights;
    if (weights->width[node] == 0)
        return false;
    const GString *word = spelling->words[weights->tree->nodes[node].site];
    g_string_append_len(spelling->stack, word->str, (gssize)word->len);
    if (!amount_is_zero(weights->self[node]))
        spelling->write(spelling, spelling->stack->len - 1, weights->self[node].value);
    return true;
}

static void leave_node(uint32_t node, void *context) {
    struct spelling *spelling = context;
    const GString *word = spelling->words[spelling->weights->tree->nodes[node].site];
    g_string_truncate(spelling->stack, spelling->stack->len - word->len);
}

static void spell_stacks(struct spelling spelling,
                         GString *(*word_for)(const struct tree *tree, uint32_t site)) {
    const struct tree *tree = spelling.weights->tree;
    g_autoptr(GString) stack = g_string_new(NULL);
    spelling.stack = stack;
    g_autofree GString **words = spelling.words = g_new(GString *, tree->site_count);
    for (uint32_t site = 0; site < tree->site_count; site++)
        words[site] = word_for(tree, site);
    tree_walk(tree, enter_node, leave_node, &spelling);
    for (uint32_t site = 0; site < tree->site_count; site++)
        g_string_free(words[site], true);
}

static GString *folded_word(const struct tree *tree, uint32_t site) {
    g_autofree char *name = text_name(tree->sites[site].name, SIZE_MAX);
    return g_string_append_c(g_string_new(g_strdelimit(name, ";", ':')), ';');
}

static void write_folded(const struct spelling *spelling, size_t length, double value) {
    fwrite(spelling->stack->str, 1, length, spelling->file);
    fprintf(spelling->file, " %.0f\n", value);
}

void export_folded(FILE *file, const struct weights *weights) {
    spell_stacks((struct spelling){.weights = weights, .file = file, .write = write_folded},
                 folded_word);
}

static GString *speedscope_word(G_GNUC_UNUSED const struct tree *tree, uint32_t site) {
    GString *word = g_string_new(NULL);
    g_string_printf(word, "%u,", site - 1);
    return word;
}

static void write_speedscope(const struct spelling *spelling, size_t length, double value) {
    if (value < 0) // the viewer refuses a file with a negative weight
        return;
    bool is_first = spelling->values->len == 0;
    fputs(is_first ? "\n[" : ",\n[", spelling->file);
    fwrite(spelling->stack->str, 1, length, spelling->file);
    fputc(']', spelling->file);
    g_string_append_printf(spelling->values, is_first ? "%.0f" : ",%.0f", value);
}

static void write_member(FILE *file, const char *key, json_t *value) {
    fprintf(file, "\"%s\":", key);
    json_dumpf(value, file, JSON_COMPACT | JSON_ENCODE_ANY);
    fputs(",\n", file);
    json_decref(value);
}

// The samples are millions of numbers, which as JSON values would take gigabytes.
void export_speedscope(FILE *file, const struct weights *weights, const char *title) {
    json_t *frames = json_array();
    for (uint32_t id = 1; id < weights->tree->site_count; id++) {
        const struct site *site = &weights->tree->sites[id];
        json_t *frame = json_pack("{so}", "name", json_text(site->name));
        if (site->file && *site->file)
            json_object_set_new(frame, "file", json_text(site->file));
        if (site->line)
            json_object_set_new(frame, "line", json_integer(site->line));
        json_array_append_new(frames, frame);
    }
    const char *unit = weights->measure->unit;
    bool is_known = g_str_equal(unit, UNIT_BYTES) || g_str_equal(unit, UNIT_NANOSECONDS);
    fputs("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",\n"
          "\"exporter\":\"hotheap@" HOTHEAP_VERSION "\",\n",
          file);
    write_member(file, "name", json_text(title));
    write_member(file, "shared", json_pack("{so}", "frames", frames));
    fputs("\"profiles\":[{", file);
    write_member(file, "name", json_text(text_measure_name(weights->measure)));
    fprintf(file,
            "\"type\":\"sampled\",\"unit\":\"%s\",\"startValue\":0,\"endValue\":%.0f,\n"
            "\"samples\":[",
            is_known ? unit : "none", weights->width[ROOT_NODE]);
    g_autoptr(GString) values = g_string_new(NULL);
    spell_stacks(
        (struct spelling){
            .weights = weights, .file = file, .write = write_speedscope, .values = values},
        speedscope_word);
    fprintf(file, "],\n\"weights\":[%s]}]}\n", values->str);
}
