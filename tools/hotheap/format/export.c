// Protocol buffers merge when they are joined, so each part is packed as a Profile of its own and
// the whole is never held unpacked.
#include "format/export.h"

#include <libdeflate.h>
#include <math.h>

#include "format/proto.h"

struct writer {
    const struct profile *profile;
    const struct catalog *catalog;
    GString *packed;
    GPtrArray *columns;     // those that are written
    GHashTable *strings;    // from the address of an interned or constant string to its index
    GHashTable *functions;  // from file and function to id
    bool *location_is_used; // by location
};

#define MESSAGE(name) .base = PROTOBUF_C_MESSAGE_INIT(&pprof__##name##__descriptor)
#define EMIT(writer, ...) emit(writer, &(Pprof__Profile){MESSAGE(profile), __VA_ARGS__})
#define EMIT_ONE(writer, field, entry)                                                             \
    EMIT(writer, .n_##field = 1, .field = &(__typeof__(entry)){entry})

static void emit(struct writer *writer, const Pprof__Profile *part) {
    size_t at = writer->packed->len;
    g_string_set_size(writer->packed, at + pprof__profile__get_packed_size(part));
    pprof__profile__pack(part, (uint8_t *)writer->packed->str + at);
}

static int64_t string_index(struct writer *writer, const char *interned) {
    void *index;
    if (!g_hash_table_lookup_extended(writer->strings, interned, NULL, &index)) {
        index = GUINT_TO_POINTER(g_hash_table_size(writer->strings));
        g_hash_table_insert(writer->strings, (void *)interned, index);
        g_autofree char *valid = g_utf8_make_valid(interned ? interned : "", -1);
        EMIT_ONE(writer, string_table, valid);
    }
    return GPOINTER_TO_UINT(index);
}

static Pprof__ValueType value_type(struct writer *writer, const char *name, const char *unit) {
    return (Pprof__ValueType){MESSAGE(value_type), .type = string_index(writer, intern(name)),
                              .unit = string_index(writer, intern(unit))};
}

static void write_heading(struct writer *writer) {
    const struct profile *profile = writer->profile;
    const struct profile_info *info = &profile->info;
    string_index(writer, NULL);
    for (uint32_t i = 0; i < profile->column_count; i++) {
        struct column *column = profile->columns[i];
        if (column->auxiliary)
            continue;
        g_ptr_array_add(writer->columns, column);
        Pprof__ValueType type = value_type(writer, column->name, column->unit);
        EMIT_ONE(writer, sample_type, &type);
    }
    for (uint32_t i = 0; i < profile->notes->len; i++) {
        const char *note = profile->notes->pdata[i];
        if (note == profile->local_notes[0] || note == profile->local_notes[1])
            continue;
        g_autofree char *comment = g_strconcat(NOTE_PREFIX, note, NULL);
        int64_t index = string_index(writer, intern(comment));
        EMIT_ONE(writer, comment, index);
    }
    Pprof__Origin origin = {MESSAGE(origin),
                            .program = string_index(writer, info->program),
                            .host = string_index(writer, info->host),
                            .reason = string_index(writer, info->reason),
                            .sampling = string_index(writer, info->sampling),
                            .clock = string_index(writer, info->clock),
                            .run = string_index(writer, info->run),
                            .generation = info->generation,
                            .pid = info->pid,
                            .cpu_time_nanos = info->cpu_time_ns,
                            .lost_samples = info->lost_samples,
                            .of_perf_events = info->kind == PROFILE_EVENTS};
    Pprof__ValueType period_type = info->kind == PROFILE_HEAP
                                       ? value_type(writer, "space", UNIT_BYTES)
                                       : value_type(writer, COLUMN_CPU, UNIT_NANOSECONDS);
    int64_t default_type = string_index(writer, profile->default_column->name);
    int64_t start = info->start_ns ? info->start_ns : info->time_ns;
    EMIT(writer, .time_nanos = start, .duration_nanos = MAX(info->time_ns - start, 0),
         .period_type = &period_type, .period = (int64_t)info->period_ns,
         .default_sample_type = default_type, .origin = &origin);
}

enum { MAX_LABELS = 4 };

static size_t make_labels(struct writer *writer, const struct sample *sample,
                          Pprof__Label *labels) {
    static const char *const keys[MAX_LABELS] = {LABEL_THREAD, LABEL_LABEL, LABEL_COMMAND,
                                                 LABEL_CUT};
    const char *values[MAX_LABELS] = {sample->thread, sample->label, sample->command,
                                      sample->cut ? "true" : NULL};
    size_t count = 0;
    for (size_t i = 0; i < MAX_LABELS; i++)
        if (values[i])
            labels[count++] = (Pprof__Label){MESSAGE(label), .key = string_index(writer, keys[i]),
                                             .str = string_index(writer, values[i])};
    return count;
}

// The cohorts as messages, ordered by sample.
struct cohort_list {
    Pprof__Cohort *messages, **order;
    uint32_t *starts; // in `order`, by sample and one past the last
};

static struct cohort_list list_cohorts(const GArray *cohorts, uint32_t sample_count) {
    const struct cohort *all = (void *)cohorts->data;
    struct cohort_list list = {g_new(Pprof__Cohort, cohorts->len),
                               g_new(Pprof__Cohort *, cohorts->len + 1),
                               g_new0(uint32_t, sample_count + 1)};
    for (guint i = 0; i < cohorts->len; i++)
        list.starts[all[i].sample]++;
    for (uint32_t sample = 0; sample < sample_count; sample++)
        list.starts[sample + 1] += list.starts[sample];
    for (guint i = cohorts->len; i-- > 0;) {
        list.messages[i] = (Pprof__Cohort){MESSAGE(cohort), .generation = all[i].generation,
                                           .objects_variance = all[i].objects_variance,
                                           .bytes_variance = all[i].bytes_variance};
        list.order[--list.starts[all[i].sample]] = &list.messages[i];
    }
    return list;
}

static void write_samples(struct writer *writer) {
    const struct catalog *catalog = writer->catalog;
    const double largest = 0x1p63 - 1024;
    size_t count = writer->columns->len;
    g_autofree int64_t *values = g_new(int64_t, count);
    g_autofree double *variances = g_new(double, count);
    g_autoptr(GArray) stack = g_array_new(false, false, sizeof(uint64_t));
    Pprof__Label labels[MAX_LABELS], *label_list[] = {labels, labels + 1, labels + 2, labels + 3};
    struct cohort_list cohorts = list_cohorts(writer->profile->cohorts, catalog->sample_count);
    for (uint32_t id = 0; id < catalog->sample_count; id++) {
        bool has_value = false, has_variance = false;
        for (size_t i = 0; i < count; i++) {
            double value = column_value(writer->columns->pdata[i], id);
            values[i] = llrint(CLAMP(value, -largest, largest));
            variances[i] = column_variance(writer->columns->pdata[i], id);
            has_value |= values[i] != 0;
            has_variance |= variances[i] != 0;
        }
        if (!has_value)
            continue;
        uint32_t depth = 0;
        for (uint32_t node = catalog->samples[id].node; node; node = catalog->nodes[node].parent) {
            if (depth == stack->len)
                g_array_set_size(stack, depth + 1);
            g_array_index(stack, uint64_t, depth++) = catalog->nodes[node].location;
            writer->location_is_used[catalog->nodes[node].location] = true;
        }
        Pprof__Sample sample = {MESSAGE(sample),
                                .n_location_id = depth,
                                .location_id = (uint64_t *)stack->data,
                                .n_value = count,
                                .value = values,
                                .n_label = make_labels(writer, &catalog->samples[id], labels),
                                .label = label_list,
                                .n_variance = has_variance ? count : 0,
                                .variance = variances,
                                .n_cohort = cohorts.starts[id + 1] - cohorts.starts[id],
                                .cohort = cohorts.order + cohorts.starts[id]};
        EMIT_ONE(writer, sample, &sample);
    }
    g_free(cohorts.messages);
    g_free((void *)cohorts.order);
    g_free(cohorts.starts);
}

// The format keeps the file with the function, where we keep it with the frame.
static uint64_t function_id(struct writer *writer, const struct frame *frame) {
    int64_t file = string_index(writer, frame->file);
    void *key = GSIZE_TO_POINTER((uint64_t)file << 32 | frame->function);
    uint64_t id = GPOINTER_TO_SIZE(g_hash_table_lookup(writer->functions, key));
    if (id)
        return id;
    id = g_hash_table_size(writer->functions) + 1;
    g_hash_table_insert(writer->functions, key, GSIZE_TO_POINTER(id));
    const struct function *names = &writer->catalog->functions[frame->function];
    // Go takes two equal names for C++ that is yet to be shortened, and would cut whatever is in
    // brackets out of a name such as `py::<module>`.
    const char *system_name = names->raw_name != names->short_name ? names->raw_name : NULL;
    Pprof__Function function = {MESSAGE(function),
                                .id = id,
                                .name = string_index(writer, names->short_name),
                                .system_name = string_index(writer, system_name),
                                .filename = file,
                                .is_stand_in = names->is_stand_in};
    EMIT_ONE(writer, function, &function);
    return id;
}

// Where the location would be in the process that first had its module.
static uint64_t address_in_mapping(const struct catalog *catalog, uint32_t id) {
    const struct location *location = &catalog->locations[id];
    const struct module *module = &catalog->modules[location->module];
    return module->start + location->offset - module->offset;
}

static void write_location(struct writer *writer, uint32_t id) {
    const struct catalog *catalog = writer->catalog;
    const struct location *place = &catalog->locations[id];
    g_autofree Pprof__Line *lines = g_new(Pprof__Line, place->frame_count);
    g_autofree Pprof__Line **line_list = g_new(Pprof__Line *, place->frame_count);
    for (uint32_t i = 0; i < place->frame_count; i++) {
        const struct frame *frame = &catalog_frames(catalog, id)[i];
        lines[i] = (Pprof__Line){MESSAGE(line), .function_id = function_id(writer, frame),
                                 .line = frame->line};
        line_list[i] = &lines[i];
    }
    const struct translation *code = &catalog->translations[place->translation];
    Pprof__Translation translation = {MESSAGE(translation),
                                      .start = code->start,
                                      .size = code->size,
                                      .name = string_index(writer, code->name),
                                      .kind = string_index(writer, code->kind),
                                      .region = string_index(writer, code->region),
                                      .executions = code->executions};
    Pprof__Location location = {MESSAGE(location),
                                .id = id,
                                .mapping_id = place->module,
                                .address = address_in_mapping(catalog, id),
                                .n_line = place->frame_count,
                                .line = line_list,
                                .translation = place->translation ? &translation : NULL};
    EMIT_ONE(writer, location, &location);
}

struct module_use {
    bool used, has_unnamed;
    uint64_t limit;
};

static void write_mapping(struct writer *writer, uint32_t id, struct module_use use) {
    const struct module *module = &writer->catalog->modules[id];
    Pprof__Mapping mapping = {MESSAGE(mapping),
                              .id = id,
                              .memory_start = module->start,
                              .memory_limit = MAX(module->limit, use.limit),
                              .file_offset = module->offset,
                              .filename = string_index(writer, module->path),
                              .build_id = string_index(writer, module->build_id),
                              .has_functions = !use.has_unnamed,
                              .has_filenames = !use.has_unnamed,
                              .has_line_numbers = !use.has_unnamed,
                              .has_inline_frames = !use.has_unnamed,
                              .is_program = module->is_program};
    EMIT_ONE(writer, mapping, &mapping);
}

static void write_code(struct writer *writer) {
    const struct catalog *catalog = writer->catalog;
    g_autofree struct module_use *uses = g_new0(struct module_use, catalog->module_count);
    for (uint32_t id = 1; id < catalog->location_count; id++) {
        if (!writer->location_is_used[id])
            continue;
        write_location(writer, id);
        struct module_use *use = &uses[catalog->locations[id].module];
        use->used = true;
        use->has_unnamed |= catalog->locations[id].frame_count == 0;
        use->limit = MAX(use->limit, address_in_mapping(catalog, id) + 1);
    }
    // Readers take the first mapping for the program.
    for (uint32_t id = 1; id < catalog->module_count; id++)
        if (catalog->modules[id].is_program)
            write_mapping(writer, id, uses[id]);
    for (uint32_t id = 1; id < catalog->module_count; id++)
        if (!catalog->modules[id].is_program && uses[id].used)
            write_mapping(writer, id, uses[id]);
}

static GBytes *gzip(const GString *plain) {
    enum { LEVEL = 2 }; // higher ones take longer than all the rest of a large export
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(LEVEL);
    size_t size = libdeflate_gzip_compress_bound(compressor, plain->len);
    void *compressed = g_malloc(size);
    size = libdeflate_gzip_compress(compressor, plain->str, plain->len, compressed, size);
    libdeflate_free_compressor(compressor);
    return g_bytes_new_take(g_realloc(compressed, size), size);
}

GBytes *export_pprof(const struct profile *profile) {
    g_autoptr(GString) packed = g_string_new(NULL);
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    g_autoptr(GHashTable) strings = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
    g_autofree bool *used = g_new0(bool, profile->catalog->location_count);
    struct writer writer = {profile, profile->catalog, packed, columns, strings, functions, used};
    write_heading(&writer);
    write_samples(&writer);
    write_code(&writer);
    return gzip(packed);
}
