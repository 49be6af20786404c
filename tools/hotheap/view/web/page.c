#include "view/web/page.h"

#include "view/web/facts.h"
#include "view/web/pack.h"
#include "view/web/template.h"

enum { LEAST_DETAIL = 10 };

static json_t *pack_columns(GByteArray *numbers, const struct recording *recording,
                            const struct shape *shape) {
    json_t *columns = json_array();
    for (guint i = 0; i < recording->columns->len; i++) {
        const struct recorded_column *column = recording->columns->pdata[i];
        json_int_t values = pack_track(numbers, shape, &column->values);
        json_int_t variances = pack_track(numbers, shape, &column->variances);
        json_array_append_new(columns, json_pack("{sosososbsIsI}", "name", names_text(column->name),
                                                 "title", names_text(column->title), "unit",
                                                 names_text(column->unit), "live", column->live,
                                                 "values", values, "variances", variances));
    }
    return columns;
}

static GString *render_shape(const struct page_request *request, const struct shape *shape,
                             GHashTable *sources) {
    const struct recording *recording = request->recording;
    const struct profile_info *newest =
        &g_array_index(recording->dumps, struct profile_info, recording->dumps->len - 1);
    const char *mode = request->leaks ? "series" : recording->dumps->len > 1 ? "diff" : "profile";
    g_autoptr(Names) names = names_new(shape->tree);
    g_autoptr(GByteArray) numbers = g_byte_array_new();
    json_t *leaks = request->leaks ? facts_leaks(request->leaks, request->tree, names) : NULL;
    pack_tree(numbers, shape, names);

    json_t *facts = json_pack("{sssb}", "mode", mode, "normalize", request->normalize);
    json_object_set_new(facts, "title", names_text(request->title));
    json_object_set_new(facts, "value", names_text(request->value));
    json_object_set_new(facts, "about", facts_about(newest));
    json_object_set_new(facts, "notes", facts_notes(recording, shape));
    json_object_set_new(facts, "columns", pack_columns(numbers, recording, shape));
    json_object_set_new(facts, "dumps", facts_dumps(recording));
    json_object_set_new(facts, "tags", facts_tags(shape));
    json_object_set(facts, "functions", names->functions);
    json_object_set(facts, "paths", names->paths);
    json_object_set_new(facts, "leaks", leaks ? leaks : json_null());
    json_object_set_new(facts, "sources", sources ? facts_sources(sources, names) : json_null());
    char *text = json_dumps(facts, JSON_COMPACT);
    GString *page = template_fill(text, numbers);
    free(text);
    json_decref(facts);
    return page;
}

GString *page_render(const struct page_request *request) {
    const struct recording *recording = request->recording;
    const struct listing_context *listing = request->listing;
    g_autoptr(GHashTable) sources = listing ? facts_read_sources(recording, listing) : NULL;
    g_autoptr(Tree) by_line =
        listing ? tree_new(recording->catalog, BY_LINE, listing->full_names) : NULL;
    struct tree *tree = listing ? by_line : request->tree;

    for (uint32_t detail = UINT32_MAX;;) {
        g_autoptr(Shape) shape = shape_new(tree, recording->importance, detail);
        GString *page = render_shape(request, shape, sources);
        detail = MIN(detail, tree->node_count);
        if (page->len <= request->max_bytes || detail <= LEAST_DETAIL)
            return page;
        // The size falls more slowly than the detail, as the busiest stacks are those that stay.
        double fit = request->max_bytes / page->len;
        detail = MAX(detail * MIN(fit * fit, 0.6), LEAST_DETAIL);
        g_string_free(page, TRUE);
    }
}
