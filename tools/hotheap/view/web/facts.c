#include "view/web/facts.h"

#include <inttypes.h>

#include "view/json_values.h"
#include "view/text.h"

enum { MOST_LEAKS = 100, MOST_LEAKING_STACKS = 3 };

static json_t *memory_json(const uint64_t *memory) {
    if (!memory[MEMORY_RSS])
        return json_null();
    json_t *parts = json_object();
    for (int part = 0; part < MEMORY_PART_COUNT; part++)
        json_object_set_new(parts, memory_part_names[part], json_whole(memory[part]));
    return parts;
}

json_t *facts_dumps(const struct recording *recording) {
    const struct profile_info *first = (void *)recording->dumps->data;
    double start_ns = first->start_ns ? first->start_ns : first->time_ns;
    json_t *dumps = json_array();
    for (guint i = 0; i < recording->dumps->len; i++) {
        const struct profile_info *info = &g_array_index(recording->dumps, struct profile_info, i);
        g_autofree char *name = g_path_get_basename(info->path ? info->path : "-");
        json_t *seconds =
            start_ns && info->time_ns ? json_real((info->time_ns - start_ns) / 1e9) : json_null();
        json_array_append_new(dumps,
                              json_pack("{sosososososo}", "name", names_text(name), "generation",
                                        json_whole(info->generation), "run", names_text(info->run),
                                        "seconds", seconds, "reason", names_text(info->reason),
                                        "memory", memory_json(info->memory)));
    }
    return dumps;
}

json_t *facts_about(const struct profile_info *info) {
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(info->start_ns / 1000000000);
    g_autofree char *began = info->start_ns && time ? g_date_time_format(time, "%F %T %z") : NULL;
    g_autofree char *pid = info->pid ? g_strdup_printf("%" PRIu64, info->pid) : NULL;
    struct short_text period = text_value(info->period_ns, UNIT_NANOSECONDS);
    const char *const pairs[][2] = {
        {"Format", info->format},
        {"Program", info->program},
        {"Process", pid},
        {"Host", info->host},
        {"Began", began},
        {"Sampling", info->period_ns ? period.text : info->sampling},
        {"Page by", "hotheap " HOTHEAP_VERSION},
    };
    json_t *about = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        json_array_append_new(about, json_pack("[so]", pairs[i][0], names_text(pairs[i][1])));
    return about;
}

json_t *facts_tags(const struct shape *shape) {
    json_t *tags = json_array();
    for (guint i = 0; i < shape->tags->len; i++) {
        const struct shape_tag *tag = &g_array_index(shape->tags, struct shape_tag, i);
        json_array_append_new(
            tags, json_pack("{soso}", "thread",
                            names_text(tag->thread ? tag->thread : "[no thread name]"), "label",
                            names_text(tag->label ? tag->label : "[no label]")));
    }
    return tags;
}

static json_t *amount_json(struct amount amount) {
    return json_pack("{sososo}", "value", json_whole(amount.value), "variance",
                     json_whole(amount.variance), "base", json_whole(amount.base));
}

static json_t *leak_json(const struct leak *leak, uint32_t point_count, const struct tree *tree,
                         struct names *names) {
    json_t *points = json_array(), *stacks = json_array();
    for (uint32_t i = 0; i < point_count; i++)
        json_array_append_new(points, json_whole(leak->trend.points[i]));
    for (guint i = 0; i < MIN(leak->stacks->len, MOST_LEAKING_STACKS); i++) {
        const struct leaking_stack *stack = &g_array_index(leak->stacks, struct leaking_stack, i);
        json_t *frames = json_array();
        for (uint32_t node = stack->node; node != ROOT_NODE; node = tree->nodes[node].parent)
            json_array_append_new(
                frames, json_integer(names_function(names, &tree->sites[tree->nodes[node].site])));
        json_array_append_new(
            stacks,
            json_pack("{soso}", "growth", amount_json(stack->trend.growth), "frames", frames));
    }
    return json_pack("{sisisisososiso}", "fn", names_function(names, &tree->sites[leak->site]),
                     "file", names_path(names, leak->line.file), "line", leak->line.line, "growth",
                     amount_json(leak->trend.growth), "points", points, "stackCount",
                     leak->stacks->len, "stacks", stacks);
}

json_t *facts_leaks(const struct leaks *leaks, const struct tree *tree, struct names *names) {
    json_t *found = json_array();
    for (guint i = 0; i < MIN(leaks->found->len, MOST_LEAKS); i++)
        json_array_append_new(found, leak_json(&g_array_index(leaks->found, struct leak, i),
                                               leaks->point_count, tree, names));
    return json_pack("{sosisoso}", "seconds", json_real(leaks->seconds), "count", leaks->found->len,
                     "growth", amount_json(leaks->leaked), "found", found);
}

static void append_shares(GString *text, const struct recording *recording, const bool *marked) {
    for (guint i = 0, count = recording->columns->len; i < count; i++) {
        const struct recorded_column *column = recording->columns->pdata[i];
        const char *joint = i + 1 < count ? ", " : " and ";
        g_string_append_printf(text, "%s%.1f%% of %s", i ? joint : " hold up to ",
                               ceil(1000 * recording_largest_share(column, marked)) / 10,
                               column->title);
    }
}

json_t *facts_notes(const struct recording *recording, const struct shape *shape) {
    json_t *notes = json_array();
    if (shape->shortened_count > 0) {
        g_autoptr(GString) text = g_string_new(NULL);
        g_string_printf(text,
                        "To keep this page small, %s of %s stacks have [left out] in place of "
                        "inner frames. They",
                        text_value(shape->shortened_count, UNIT_COUNT).text,
                        text_value(shape->stack_count, UNIT_COUNT).text);
        append_shares(text, recording, shape->shortened);
        if (shape->leafless_count > 0) {
            g_string_append_printf(text, ". Of those, %s lack their leaf too, and",
                                   text_value(shape->leafless_count, UNIT_COUNT).text);
            append_shares(text, recording, shape->leafless);
        }
        g_string_append_printf(text, ". %s may be too low. --max-size gives more room.",
                               shape->leafless_count > 0
                                   ? "Functions' values"
                                   : "Self values are complete, but functions' totals");
        json_array_append_new(notes, names_text(text->str));
    }
    for (guint i = 0; i < recording->notes->len; i++)
        json_array_append_new(notes, names_text(recording->notes->pdata[i]));
    return notes;
}

// NULL unless some line has text.
static json_t *excerpts_json(const GArray *rows) {
    json_t *excerpts = json_array(), *lines = NULL, *notes = NULL;
    bool has_text = false;
    for (guint i = 0; i < rows->len; i++) {
        const struct listing_row *row = &g_array_index(rows, struct listing_row, i);
        if (row->kind == LISTING_HEADING) {
            lines = json_array();
            notes = json_array();
            json_array_append_new(excerpts, json_pack("{sososo}", "file", names_text(row->text),
                                                      "lines", lines, "notes", notes));
        } else if (row->kind == LISTING_SOURCE) {
            json_array_append_new(lines, json_pack("[io]", row->line, names_text(row->text)));
            has_text |= *row->text != '\0';
        } else if (row->kind == LISTING_NOTE && notes && amount_is_empty(row->cum)) {
            json_array_append_new(notes, names_text(row->text));
        }
    }
    if (has_text)
        return excerpts;
    json_decref(excerpts);
    return NULL;
}

static bool any_function(const char *name G_GNUC_UNUSED, void *context G_GNUC_UNUSED) {
    return true;
}

static void release_json(gpointer json) {
    json_decref(json);
}

GHashTable *facts_read_sources(const struct recording *recording,
                               const struct listing_context *context) {
    // The page works the values out. This measure only says which lines ever have one.
    uint32_t length = recording->importance->len;
    g_autofree struct amount *samples = g_new0(struct amount, length);
    for (uint32_t i = 0; i < length; i++)
        samples[i].value = g_array_index(recording->importance, float, i) > 0;
    g_autoptr(GPtrArray) annotations = annotations_new(
        recording->catalog, &(struct measure){.scale = 1, .length = length, .samples = samples},
        context->full_names, any_function, NULL);

    GHashTable *sources = g_hash_table_new_full(NULL, NULL, NULL, release_json);
    for (guint i = 0; i < annotations->len; i++) {
        const struct annotation *annotation = annotations->pdata[i];
        g_autoptr(GArray) rows = listing_source(annotation, context);
        json_t *excerpts = excerpts_json(rows);
        if (excerpts)
            g_hash_table_insert(sources, (gpointer)annotation->name, excerpts);
    }
    return sources;
}

json_t *facts_sources(GHashTable *sources, const struct names *names) {
    json_t *by_function = json_array();
    for (guint i = 0; i < names->origins->len; i++) {
        const char *name = g_array_index(names->origins, struct function_origin, i).name;
        json_t *excerpts = g_hash_table_lookup(sources, name);
        json_array_append(by_function, excerpts ? excerpts : json_null());
    }
    return by_function;
}
