// pprof's profile.proto. Samples are the bulk of a file and many times larger unpacked, so they
// are unpacked one at a time, after the tables that they refer to.
#include "format/heap_counts.h"
#include "format/proto.h"

enum { MAX_COLUMNS = 256, MAX_LABEL_BYTES = 4096, MAX_TABLE_BYTES = 512 << 20 };
enum { WIRE_VARINT = 0, WIRE_BYTES = 2, FIELD_SAMPLE = 2 };

struct proto_file {
    struct profile *profile;
    Pprof__Profile *tables;
    const char **strings;                         // interned; NULL for ""
    GHashTable *mappings, *functions, *locations; // by the file's ids
    struct column *columns[MAX_COLUMNS];
    double scales[MAX_COLUMNS];  // from the file's unit to the column's
    double sampled[MAX_COLUMNS]; // what one CPU sample adds; 0 for other columns
    double heap_interval;        // 0 unless the file is a sampled heap profile
    const char *command;         // of samples that have no such label
    bool damaged;                // an index or id led nowhere
    bool too_large;
    size_t unpacked_bytes;
    uint32_t stack[MAX_STACK_DEPTH];
};

static bool take_varint(struct span *bytes, uint64_t *value) {
    *value = 0;
    for (int shift = 0; shift < 64 && !span_is_empty(*bytes); shift += 7) {
        uint8_t byte = (uint8_t)*bytes->start++;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

// Takes one field of the outermost message. `content` is empty for a number.
static bool take_field(struct span *bytes, uint64_t *field, struct span *content) {
    uint64_t tag, number;
    if (!take_varint(bytes, &tag) || !take_varint(bytes, &number))
        return false;
    *field = tag >> 3;
    uint64_t length = (tag & 7) == WIRE_BYTES ? number : 0;
    if (*field == 0 || length > span_length(*bytes) ||
        ((tag & 7) != WIRE_BYTES && (tag & 7) != WIRE_VARINT))
        return false;
    *content = (struct span){bytes->start, bytes->start + length};
    bytes->start += length;
    return true;
}

// The format has no signature. Its first fields must be well formed, and hold a byte that text
// would not, since a blank line and a letter make a tag and a length too.
static bool recognizes(struct span file) {
    struct span rest = file, content;
    uint64_t field;
    for (int i = 0; i < 2; i++)
        if (!take_field(&rest, &field, &content))
            return false;
    for (const char *at = file.start; at < rest.start; at++)
        if ((uint8_t)*at < ' ' && !is_blank(*at))
            return true;
    return false;
}

static void *allocate_counted(void *context, size_t size) {
    enum { OVERHEAD = 16 };
    struct proto_file *proto = context;
    proto->unpacked_bytes += size + OVERHEAD;
    void *block = proto->unpacked_bytes > MAX_TABLE_BYTES ? NULL : g_try_malloc(MAX(size, 1));
    proto->too_large |= !block;
    return block;
}

static void release(G_GNUC_UNUSED void *context, void *block) {
    g_free(block);
}

static bool fail_unpacking(const struct proto_file *proto, GError **error) {
    if (proto->too_large)
        return reader_fail(
            error, "the profile.proto's tables pass the limit of %d MiB, or the free memory",
            MAX_TABLE_BYTES >> 20);
    return reader_fail(error, "the profile.proto is damaged or cut short");
}

static bool unpack_tables(struct proto_file *proto, struct span file, ProtobufCAllocator *allocator,
                          GError **error) {
    g_autoptr(GString) tables = g_string_new(NULL);
    while (!span_is_empty(file)) {
        const char *start = file.start;
        struct span content;
        uint64_t field;
        if (!take_field(&file, &field, &content))
            return fail_unpacking(proto, error);
        if (field != FIELD_SAMPLE)
            g_string_append_len(tables, start, file.start - start);
    }
    proto->tables = pprof__profile__unpack(allocator, tables->len, (uint8_t *)tables->str);
    if (!proto->tables || proto->tables->n_sample_type == 0)
        return fail_unpacking(proto, error);
    if (proto->tables->n_sample_type > MAX_COLUMNS)
        return reader_fail(error, "there are more than the limit of %d sample types", MAX_COLUMNS);
    proto->strings = g_new(const char *, proto->tables->n_string_table);
    for (size_t i = 0; i < proto->tables->n_string_table; i++)
        proto->strings[i] = span_intern(span_of(proto->tables->string_table[i]));
    return true;
}

static const char *string_at(struct proto_file *proto, int64_t index) {
    bool valid = (uint64_t)index < proto->tables->n_string_table;
    proto->damaged |= !valid;
    return valid ? proto->strings[index] : NULL;
}

static void *entry_at(struct proto_file *proto, GHashTable *table, uint64_t id) {
    void *entry = g_hash_table_lookup(table, GSIZE_TO_POINTER(id));
    proto->damaged |= !entry;
    return entry;
}

// Times become nanoseconds.
static const char *unit_at(struct proto_file *proto, int64_t index, double *scale) {
    static const char *const times[] = {UNIT_NANOSECONDS, "microseconds", "milliseconds",
                                        "seconds"};
    const char *unit = string_at(proto, index);
    *scale = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++, *scale *= 1000)
        if (g_strcmp0(unit, times[i]) == 0)
            return intern(UNIT_NANOSECONDS);
    *scale = 1;
    return unit ? unit : intern(UNIT_COUNT);
}

static void read_origin(struct proto_file *proto, const Pprof__Origin *origin) {
    struct profile_info *info = &proto->profile->info;
    info->program = string_at(proto, origin->program);
    info->host = string_at(proto, origin->host);
    info->reason = string_at(proto, origin->reason);
    info->sampling = string_at(proto, origin->sampling);
    info->clock = string_at(proto, origin->clock);
    info->run = string_at(proto, origin->run);
    info->generation = MIN(origin->generation, UINT32_MAX);
    info->pid = origin->pid;
    info->cpu_time_ns = origin->cpu_time_nanos;
    info->lost_samples = origin->lost_samples;
    info->kind = origin->of_perf_events ? PROFILE_EVENTS : PROFILE_OTHER;
}

static void read_facts(struct proto_file *proto) {
    const Pprof__Profile *tables = proto->tables;
    struct profile_info *info = &proto->profile->info;
    info->format = intern("profile.proto");
    if (tables->origin)
        read_origin(proto, tables->origin);
    else if (tables->n_mapping)
        info->program = string_at(proto, tables->mapping[0]->filename);
    if (tables->time_nanos > 0 && tables->duration_nanos >= 0 &&
        tables->duration_nanos <= INT64_MAX - tables->time_nanos) {
        info->start_ns = tables->duration_nanos ? tables->time_nanos : 0;
        info->time_ns = tables->time_nanos + tables->duration_nanos;
    }
    if (tables->period_type && tables->period > 0) {
        double scale;
        const char *unit = unit_at(proto, tables->period_type->unit, &scale);
        if (g_str_equal(unit, UNIT_NANOSECONDS))
            info->period_ns = (uint64_t)MIN((double)tables->period * scale, 1e18);
        else if (g_str_equal(unit, UNIT_BYTES))
            proto->heap_interval = (double)tables->period;
    }
    for (size_t i = 0; i < tables->n_comment; i++) {
        const char *comment = string_at(proto, tables->comment[i]);
        if (comment && g_str_has_prefix(comment, NOTE_PREFIX))
            profile_note(proto->profile, "%s", comment + strlen(NOTE_PREFIX));
    }
}

static bool read_columns(struct proto_file *proto, GError **error) {
    struct profile *profile = proto->profile;
    const char *default_name = string_at(proto, proto->tables->default_sample_type);
    struct column *default_column = NULL;
    for (size_t i = 0; i < proto->tables->n_sample_type; i++) {
        const Pprof__ValueType *type = proto->tables->sample_type[i];
        const char *unit = unit_at(proto, type->unit, &proto->scales[i]);
        const char *name = string_at(proto, type->type);
        struct column *column = profile_column(profile, name ? name : unit, unit);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (proto->columns[earlier] == column) {
                g_autofree char *other = g_strdup_printf("%s_%zu", column->name, i);
                column = profile_column(profile, other, unit);
            }
        if (column->unit != unit)
            return reader_fail(error, "%s is in %s here and in %s in an earlier file", column->name,
                               unit, column->unit);
        proto->columns[i] = column;
        if (!default_name || !default_column || name == default_name)
            default_column = column;
        if (g_str_equal(unit, UNIT_BYTES) && g_str_has_suffix(column->name, "space"))
            profile->info.kind = PROFILE_HEAP;
        if (g_str_equal(column->name, COLUMN_CPU) && g_str_equal(unit, UNIT_NANOSECONDS)) {
            profile->info.kind = PROFILE_CPU;
            proto->sampled[i] = (double)profile->info.period_ns;
        } else if (g_str_equal(column->name, COLUMN_SAMPLES)) {
            proto->sampled[i] = 1;
        }
    }
    profile->default_column = default_column;
    return true;
}

static uint32_t read_module(struct proto_file *proto, const Pprof__Mapping *mapping) {
    const char *build_id = string_at(proto, mapping->build_id);
    struct module module = {.path = string_at(proto, mapping->filename),
                            .build_id = build_id ? reader_build_id(span_of(build_id)) : NULL,
                            .is_program =
                                mapping->is_program ||
                                (!proto->tables->origin && mapping == proto->tables->mapping[0]),
                            .start = mapping->memory_start,
                            .limit = mapping->memory_limit,
                            .offset = mapping->file_offset};
    return module.path ? catalog_module(proto->profile->catalog, &module) : NO_MODULE;
}

static uint32_t read_translation(struct proto_file *proto, const Pprof__Translation *code) {
    return catalog_translation(proto->profile->catalog,
                               &(struct translation){.start = code->start,
                                                     .size = code->size,
                                                     .name = string_at(proto, code->name),
                                                     .kind = string_at(proto, code->kind),
                                                     .region = string_at(proto, code->region),
                                                     .executions = code->executions});
}

static uint32_t read_location(struct proto_file *proto, const Pprof__Location *location) {
    struct catalog *catalog = proto->profile->catalog;
    struct location place = {.offset = location->address, .address = location->address};
    const Pprof__Mapping *mapping =
        location->mapping_id ? entry_at(proto, proto->mappings, location->mapping_id) : NULL;
    if (mapping && (place.module = read_module(proto, mapping)) != NO_MODULE && place.address)
        place.offset += mapping->file_offset - mapping->memory_start;
    if (location->translation)
        place.translation = read_translation(proto, location->translation);

    g_autofree struct frame *frames = g_new(struct frame, location->n_line);
    const char *stand_in = NULL;
    uint32_t count = 0;
    for (size_t i = 0; i < location->n_line; i++) {
        const Pprof__Line *line = location->line[i];
        const Pprof__Function *function = entry_at(proto, proto->functions, line->function_id);
        if (!function)
            continue;
        if (function->is_stand_in && place.module != NO_MODULE) {
            stand_in = string_at(proto, function->name);
            continue;
        }
        // Our raw names and mangled ones are shortened like any other. Of the rest, the one meant
        // for reading is the better.
        const char *name = string_at(proto, function->name);
        const char *system_name = string_at(proto, function->system_name);
        if (!name || (system_name && (system_name[0] == '_' || proto->tables->origin)))
            name = system_name;
        if (name)
            frames[count++] = (struct frame){.function = catalog_function(catalog, name),
                                             .line = (uint32_t)MAX(line->line, 0),
                                             .file = string_at(proto, function->filename)};
    }
    if (count)
        return catalog_named_location(catalog, &place, frames, count);
    uint32_t id = catalog_location(catalog, place.module, place.offset, place.address);
    catalog->locations[id].stand_in = stand_in;
    return id;
}

static void read_locations(struct proto_file *proto) {
    const Pprof__Profile *tables = proto->tables;
    for (size_t i = 0; i < tables->n_mapping; i++) {
        g_hash_table_insert(proto->mappings, GSIZE_TO_POINTER(tables->mapping[i]->id),
                            tables->mapping[i]);
        read_module(proto, tables->mapping[i]);
    }
    for (size_t i = 0; i < tables->n_function; i++)
        g_hash_table_insert(proto->functions, GSIZE_TO_POINTER(tables->function[i]->id),
                            tables->function[i]);
    for (size_t i = 0; i < tables->n_location; i++)
        g_hash_table_insert(proto->locations, GSIZE_TO_POINTER(tables->location[i]->id),
                            GUINT_TO_POINTER(read_location(proto, tables->location[i])));
    if (!tables->origin)
        proto->command = reader_command(&proto->profile->info);
}

// Labels with text that are none of ours are joined, as "key=value, key=value".
static void read_labels(struct proto_file *proto, const Pprof__Sample *sample, struct sample *key) {
    g_autoptr(GString) label = NULL;
    for (size_t i = 0; i < sample->n_label; i++) {
        const char *name = string_at(proto, sample->label[i]->key);
        const char *value = string_at(proto, sample->label[i]->str);
        if (!name || !value)
            continue;
        if (g_str_equal(name, LABEL_THREAD)) {
            key->thread = value;
        } else if (g_str_equal(name, LABEL_COMMAND)) {
            key->command = value;
        } else if (g_str_equal(name, LABEL_CUT)) {
            key->cut = true;
        } else if (!label || label->len < MAX_LABEL_BYTES) {
            label = label ? g_string_append(label, ", ") : g_string_new(NULL);
            if (!g_str_equal(name, LABEL_LABEL))
                g_string_append_printf(label, "%s=", name);
            g_string_append(label, value);
        }
    }
    key->label = label ? intern(label->str) : NULL;
}

static double sane_variance(double variance) {
    return variance > 0 ? MIN(variance, 1e120) : 0;
}

// Others' files have estimates without their variances, which follow from how they were sampled.
static double variance_of(const struct proto_file *proto, const Pprof__Sample *sample, size_t i) {
    if (proto->tables->origin)
        return i < sample->n_variance ? sane_variance(sample->variance[i]) : 0;
    if (proto->profile->info.kind == PROFILE_CPU)
        return ABS((double)sample->value[i] * proto->scales[i]) * proto->sampled[i];
    // Heap columns come in pairs: objects, then their bytes.
    size_t objects = i & ~(size_t)1, bytes = objects + 1;
    if (proto->heap_interval == 0 || bytes >= sample->n_value || sample->value[objects] <= 0 ||
        !g_str_equal(proto->columns[bytes]->unit, UNIT_BYTES))
        return 0;
    double count = (double)sample->value[objects], size = (double)sample->value[bytes] / count;
    double variance = count * (heap_sample_weight(size, proto->heap_interval) - 1);
    return i == objects ? variance : variance * size * size;
}

static bool add_sample(struct proto_file *proto, const Pprof__Sample *sample, GError **error) {
    if (sample->n_location_id > MAX_STACK_DEPTH)
        return reader_fail_depth(error);
    for (size_t i = 0; i < sample->n_location_id; i++)
        proto->stack[i] =
            GPOINTER_TO_UINT(entry_at(proto, proto->locations, sample->location_id[i]));
    struct sample key = {.command = proto->command};
    read_labels(proto, sample, &key);
    if (proto->damaged || sample->n_value != proto->tables->n_sample_type)
        return fail_unpacking(proto, error);
    struct catalog *catalog = proto->profile->catalog;
    key.node = catalog_stack(catalog, proto->stack, (uint32_t)sample->n_location_id);
    uint32_t id = catalog_sample(catalog, &key);
    for (size_t i = 0; i < sample->n_value; i++)
        column_add(proto->columns[i], id, (double)sample->value[i] * proto->scales[i],
                   variance_of(proto, sample, i));
    for (size_t i = 0; i < sample->n_cohort; i++) {
        const Pprof__Cohort *read = sample->cohort[i];
        struct cohort cohort = {id, read->generation, sane_variance(read->objects_variance),
                                sane_variance(read->bytes_variance)};
        g_array_append_val(proto->profile->cohorts, cohort);
    }
    return true;
}

static bool read_body(struct proto_file *proto, struct span file, ProtobufCAllocator *allocator,
                      GError **error) {
    read_facts(proto);
    if (!read_columns(proto, error))
        return false;
    read_locations(proto);
    struct span content;
    for (uint64_t field; !proto->damaged && take_field(&file, &field, &content);) {
        if (field != FIELD_SAMPLE)
            continue;
        proto->unpacked_bytes = 0;
        Pprof__Sample *sample =
            pprof__sample__unpack(allocator, span_length(content), (const uint8_t *)content.start);
        if (!sample)
            return fail_unpacking(proto, error);
        bool added = add_sample(proto, sample, error);
        pprof__sample__free_unpacked(sample, allocator);
        if (!added)
            return false;
    }
    return !proto->damaged || fail_unpacking(proto, error);
}

static bool read_proto(struct profile *profile, struct span file, GError **error) {
    g_autoptr(GHashTable) mappings = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) locations = g_hash_table_new(NULL, NULL);
    g_autofree struct proto_file *proto = g_new0(struct proto_file, 1);
    proto->profile = profile;
    proto->mappings = mappings;
    proto->functions = functions;
    proto->locations = locations;
    ProtobufCAllocator allocator = {allocate_counted, release, proto};
    bool read =
        unpack_tables(proto, file, &allocator, error) && read_body(proto, file, &allocator, error);
    pprof__profile__free_unpacked(proto->tables, &allocator);
    g_free((void *)proto->strings);
    return read;
}

const struct reader proto_reader = {recognizes, read_proto};
