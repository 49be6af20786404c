#include "view/info.h"

#include <inttypes.h>
#include <stdio.h>

#include "view/json_values.h"
#include "view/text.h"

enum { HEADING_WIDTH = 15 };

static const char *const memory_meanings[MEMORY_PART_COUNT] = {
    [MEMORY_LIVE] = "blocks that the program holds, as far as they are resident",
    [MEMORY_ROUNDING] = "added to those blocks to fit size classes",
    [MEMORY_CACHED] = "free pages kept for reuse",
    [MEMORY_FRAGMENTED] = "free blocks in pages that also hold live ones",
    [MEMORY_METADATA] = "the allocator's own records",
    [MEMORY_PROFILER] = "the profilers' tables",
    [MEMORY_ANONYMOUS] = "other anonymous mappings: stacks, mmap, static data",
    [MEMORY_FILES] = "code and mapped files",
};

// Of the samples that have a value in some column.
struct census {
    uint32_t stacks, cut_stacks, threads, labels;
};

static bool has_value(const struct profile *profile, uint32_t sample) {
    for (uint32_t i = 0; i < profile->column_count; i++)
        if (column_value(profile->columns[i], sample) != 0)
            return true;
    return false;
}

static struct census take_census(const struct profile *profile) {
    const struct catalog *catalog = profile->catalog;
    g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) labels = g_hash_table_new(NULL, NULL);
    g_autofree bool *seen = g_new0(bool, catalog->node_count);
    struct census census = {0};
    for (uint32_t id = 0; id < catalog->sample_count; id++) {
        const struct sample *sample = &catalog->samples[id];
        if (!has_value(profile, id))
            continue;
        census.threads += sample->thread && g_hash_table_add(threads, (void *)sample->thread);
        census.labels += sample->label && g_hash_table_add(labels, (void *)sample->label);
        census.stacks += !seen[sample->node];
        census.cut_stacks += !seen[sample->node] && sample->cut;
        seen[sample->node] = true;
    }
    return census;
}

static struct amount total_of(const struct profile *profile, const struct column *column) {
    g_autoptr(Measure) measure = measure_new(profile, NULL, column->name, false, NULL);
    return measure->total;
}

static bool has_memory(const struct profile_info *info) {
    return info->memory[MEMORY_RSS] || info->memory[MEMORY_LIVE];
}

static void print_text(const char *heading, const char *text) {
    if (!text)
        return;
    printf("%-*s", HEADING_WIDTH, heading);
    text_print_name(text);
    putchar('\n');
}

static void print_amount(const char *heading, uint64_t value, const char *unit) {
    print_text(heading, value ? text_value((double)value, unit).text : NULL);
}

static void print_number(const char *heading, uint64_t number) {
    if (number)
        printf("%-*s%" PRIu64 "\n", HEADING_WIDTH, heading, number);
}

static void print_time(const char *heading, int64_t nanoseconds) {
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(nanoseconds / 1000000000);
    g_autofree char *text = nanoseconds && time ? g_date_time_format(time, "%F %T %z") : NULL;
    print_text(heading, text);
}

static void print_sampling(const struct profile_info *info) {
    uint64_t interval;
    g_autofree char *text = NULL;
    if (info->period_ns)
        text = g_strdup_printf("every %s of %s time",
                               text_value((double)info->period_ns, UNIT_NANOSECONDS).text,
                               g_strcmp0(info->clock, "wall") == 0 ? "wall-clock" : "CPU");
    else if (info->sampling &&
             g_ascii_string_to_unsigned(info->sampling, 10, 1, UINT64_MAX, &interval, NULL))
        text =
            g_strdup_printf("every %s on average", text_value((double)interval, UNIT_BYTES).text);
    print_text("Sampling", text ? text : info->sampling);
}

static void print_facts(const struct profile *profile) {
    const struct profile_info *info = &profile->info;
    print_text(info->file_count > 1 ? "First file" : "File", info->path);
    print_number("Files", info->file_count > 1 ? info->file_count : 0);
    print_text("Format", info->format);
    print_text("Program", info->program);
    print_number("Process", info->pid);
    print_text("Host", info->host);
    print_number("Dump", info->dump);
    print_text("Reason", info->reason);
    print_time("Written", info->time_ns);
    if (info->start_ns && info->time_ns > info->start_ns)
        print_amount("Profiled for", (uint64_t)(info->time_ns - info->start_ns), UNIT_NANOSECONDS);
    print_sampling(info);
    print_amount("CPU clock", info->cpu_time_ns, UNIT_NANOSECONDS);
    print_amount("Lost samples", info->lost_samples, UNIT_COUNT);
    struct census census = take_census(profile);
    print_text("Stacks", text_value(census.stacks, UNIT_COUNT).text);
    print_amount("Cut stacks", census.cut_stacks, UNIT_COUNT);
    print_number("Depth limit", info->depth);
    print_amount("Thread names", census.threads, UNIT_COUNT);
    print_amount("Labels", census.labels, UNIT_COUNT);
}

static void print_title(const char *title) {
    printf("\n%s%s%s\n", text_style(STYLE_BOLD), title, text_style(STYLE_PLAIN));
}

static void print_totals(const struct profile *profile) {
    print_title("Totals, by the names that --value takes");
    for (uint32_t i = 0; i < profile->column_count; i++) {
        const struct column *column = profile->columns[i];
        if (column->auxiliary)
            continue;
        struct amount total = total_of(profile, column);
        g_autofree char *name = text_name(column->name, TEXT_NAME_LIMIT);
        printf("  %-*s %11s", HEADING_WIDTH, name, text_value(total.value, column->unit).text);
        if (total.variance > 0)
            printf(" ±%s", text_value(amount_error(total), column->unit).text);
        puts(column == profile->default_column ? "  (default)" : "");
    }
}

static void print_memory(const uint64_t *memory) {
    double rss = (double)memory[MEMORY_RSS];
    g_autofree char *title = g_strdup_printf("Resident memory (RSS): %s",
                                             rss ? text_value(rss, UNIT_BYTES).text : "unknown");
    print_title(title);
    for (int part = MEMORY_LIVE; part < MEMORY_PART_COUNT; part++) {
        printf("  %-*s %11s", HEADING_WIDTH, memory_part_names[part],
               text_value((double)memory[part], UNIT_BYTES).text);
        if (rss)
            printf(" %5.1f%%", 100 * (double)memory[part] / rss);
        printf("  %s\n", memory_meanings[part]);
    }
}

static void print_modules(const struct catalog *catalog) {
    if (catalog->module_count > 1)
        print_title("Modules, with their build ids");
    for (uint32_t id = 1; id < catalog->module_count; id++) {
        const struct module *module = &catalog->modules[id];
        g_autofree char *path = text_name(module->path, TEXT_NAME_LIMIT);
        printf("  %s%s%s\n", path, module->build_id ? "  " : "",
               module->build_id ? module->build_id : "");
    }
}

void info_print(const struct profile *profile) {
    print_facts(profile);
    print_totals(profile);
    if (has_memory(&profile->info))
        print_memory(profile->info.memory);
    print_modules(profile->catalog);
}

// What the profile does not say is left out.
static void set_text(json_t *object, const char *key, const char *text) {
    if (text)
        json_object_set_new(object, key, json_text(text));
}

static void set_number(json_t *object, const char *key, uint64_t number) {
    if (number)
        json_object_set_new(object, key, json_integer((json_int_t)number));
}

static json_t *facts_json(const struct profile *profile) {
    const struct profile_info *info = &profile->info;
    struct census census = take_census(profile);
    json_t *root = json_pack("{sisisi}", "files", info->file_count, "stacks", census.stacks,
                             "cut_stacks", census.cut_stacks);
    set_text(root, "path", info->path);
    set_text(root, "format", info->format);
    set_text(root, "program", info->program);
    set_number(root, "pid", info->pid);
    set_text(root, "host", info->host);
    set_text(root, "run", info->run);
    set_number(root, "dump", info->dump);
    set_text(root, "reason", info->reason);
    set_number(root, "start_ns", (uint64_t)info->start_ns);
    set_number(root, "time_ns", (uint64_t)info->time_ns);
    set_text(root, "sampling", info->sampling);
    set_text(root, "clock", info->clock);
    set_number(root, "period_ns", info->period_ns);
    set_number(root, "cpu_time_ns", info->cpu_time_ns);
    set_number(root, "lost_samples", info->lost_samples);
    set_number(root, "depth", info->depth);
    set_text(root, "default_value", profile->default_column->name);
    return root;
}

void info_print_json(const struct profile *profile) {
    json_t *root = facts_json(profile), *values = json_array(), *modules = json_array();
    for (uint32_t i = 0; i < profile->column_count; i++) {
        const struct column *column = profile->columns[i];
        if (column->auxiliary)
            continue;
        struct amount total = total_of(profile, column);
        json_array_append_new(values,
                              json_pack("{sosososo}", "name", json_text(column->name), "unit",
                                        json_text(column->unit), "total", json_whole(total.value),
                                        "error", json_whole(amount_error(total))));
    }
    json_object_set_new(root, "values", values);
    if (has_memory(&profile->info)) {
        json_t *memory = json_object();
        for (int part = 0; part < MEMORY_PART_COUNT; part++)
            json_object_set_new(memory, memory_part_names[part],
                                json_integer((json_int_t)profile->info.memory[part]));
        json_object_set_new(root, "memory", memory);
    }
    for (uint32_t id = 1; id < profile->catalog->module_count; id++) {
        json_t *module = json_object();
        set_text(module, "path", profile->catalog->modules[id].path);
        set_text(module, "build_id", profile->catalog->modules[id].build_id);
        json_array_append_new(modules, module);
    }
    json_object_set_new(root, "modules", modules);
    json_t *notes = json_array();
    for (uint32_t i = 0; i < profile->notes->len; i++)
        json_array_append_new(notes, json_text(profile->notes->pdata[i]));
    json_object_set_new(root, "notes", notes);
    json_dumpf(root, stdout, 0);
    putchar('\n');
    json_decref(root);
}
