#include "symbol/line_table.h"

#include "model/intern.h"

#include <dwarf.h>

struct row {
    uint64_t address;
    uint32_t file, line;
};

// A directory or a file.
struct entry {
    const char *name;
    uint64_t directory;
    const char *path; // made when first asked for
};

struct line_table {
    const char *directory;
    GArray *directories, *files;
    struct row *rows;
    uint32_t row_count, row_capacity;
    struct ranges sequences; // an item is the first row in the high half and the count in the low
};

struct header {
    const struct line_sections *sections;
    unsigned version, offset_size;
    uint8_t instruction_size, line_range, opcode_base;
    int8_t line_base;
    const uint8_t *operand_counts;
};

// Past the end of the input, these read zeros.

static void skip(struct bytes *input, uint64_t size) {
    input->start += MIN(size, (uint64_t)(input->end - input->start));
}

static inline uint64_t read_fixed(struct bytes *input, size_t size) {
    uint64_t value = 0;
    if (size <= sizeof value && size <= (size_t)(input->end - input->start))
        memcpy(&value, input->start, size);
    skip(input, size);
    return value;
}

static inline uint64_t read_leb128(struct bytes *input, bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; input->start < input->end && shift < 64; shift += 7) {
        uint8_t byte = *input->start++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return is_signed && byte & 0x40 ? value | UINT64_MAX << shift << 7 : value;
    }
    return value;
}

static const char *read_string(struct bytes *input) {
    const uint8_t *start = input->start;
    const uint8_t *end = start < input->end ? memchr(start, 0, input->end - start) : NULL;
    input->start = end ? end + 1 : input->end;
    return end ? (const char *)start : "";
}

static const char *string_at(struct bytes section, uint64_t offset) {
    if (!section.start)
        return "";
    skip(&section, offset);
    return read_string(&section);
}

// Reads one field of a DWARF 5 directory or file. False if the form is unknown.
static bool read_field(struct bytes *input, const struct header *header, uint64_t form,
                       const char **text, uint64_t *number) {
    switch (form) {
    case DW_FORM_string:
        *text = read_string(input);
        return true;
    case DW_FORM_line_strp:
        *text = string_at(header->sections->line_strings, read_fixed(input, header->offset_size));
        return true;
    case DW_FORM_strp:
        *text = string_at(header->sections->strings, read_fixed(input, header->offset_size));
        return true;
    case DW_FORM_udata:
        *number = read_leb128(input, false);
        return true;
    case DW_FORM_data1:
    case DW_FORM_data2:
        *number = read_fixed(input, form == DW_FORM_data1 ? 1 : 2);
        return true;
    case DW_FORM_data4:
    case DW_FORM_data8:
    case DW_FORM_data16:
        skip(input, form == DW_FORM_data4 ? 4 : form == DW_FORM_data8 ? 8 : 16);
        return true;
    case DW_FORM_block:
        skip(input, read_leb128(input, false));
        return true;
    default:
        return false;
    }
}

static bool read_entries(struct bytes *input, const struct header *header, GArray *entries) {
    struct {
        uint64_t content, form;
    } fields[UINT8_MAX];
    unsigned field_count = read_fixed(input, 1);
    for (unsigned i = 0; i < field_count; i++) {
        fields[i].content = read_leb128(input, false);
        fields[i].form = read_leb128(input, false);
    }
    for (uint64_t left = read_leb128(input, false);
         left > 0 && field_count > 0 && input->start < input->end; left--) {
        struct entry entry = {.name = ""};
        for (unsigned i = 0; i < field_count; i++) {
            const char *text = "";
            uint64_t number = 0;
            if (!read_field(input, header, fields[i].form, &text, &number))
                return false;
            if (fields[i].content == DW_LNCT_path)
                entry.name = text;
            else if (fields[i].content == DW_LNCT_directory_index)
                entry.directory = number;
        }
        g_array_append_val(entries, entry);
    }
    return true;
}

// Before DWARF 5, both lists count from 1 and end with an empty name.
static void read_old_entries(struct bytes *input, GArray *entries, bool files) {
    struct entry entry = {.name = ""};
    do {
        g_array_append_val(entries, entry);
        entry.name = read_string(input);
        if (files && *entry.name) {
            entry.directory = read_leb128(input, false);
            read_leb128(input, false); // time
            read_leb128(input, false); // size
        }
    } while (*entry.name);
}

// Leaves `input` holding the unit's program.
static bool read_header(struct line_table *table, struct bytes *input, struct header *header) {
    uint64_t length = read_fixed(input, 4);
    header->offset_size = length == DWARF3_LENGTH_64_BIT ? 8 : 4;
    if (header->offset_size == 8)
        length = read_fixed(input, 8);
    input->end = input->start + MIN(length, (uint64_t)(input->end - input->start));
    header->version = read_fixed(input, 2);
    skip(input, header->version >= 5 ? 2 : 0); // sizes of addresses and segment selectors
    uint64_t header_length = read_fixed(input, header->offset_size);
    struct bytes rest = *input;
    skip(input, header_length);
    rest.end = input->start;

    header->instruction_size = read_fixed(&rest, 1);
    skip(&rest, header->version >= 4 ? 2 : 1); // operations per instruction; default is_stmt
    header->line_base = (int8_t)read_fixed(&rest, 1);
    header->line_range = read_fixed(&rest, 1);
    header->opcode_base = read_fixed(&rest, 1);
    header->operand_counts = rest.start;
    skip(&rest, header->opcode_base - 1u);
    if (header->version < 2 || header->version > 5 || !header->line_range || rest.start == rest.end)
        return false;
    if (header->version < 5) {
        read_old_entries(&rest, table->directories, false);
        read_old_entries(&rest, table->files, true);
    } else if (read_entries(&rest, header, table->directories)) {
        read_entries(&rest, header, table->files);
    }
    return true;
}

// Of several rows at one address, the last describes the instruction.
static inline void add_row(struct line_table *table, uint32_t first, struct row row) {
    if (table->row_count > first) {
        struct row *last = &table->rows[table->row_count - 1];
        if (last->address == row.address)
            *last = row;
        if (last->line == row.line && last->file == row.file)
            return;
    }
    if (table->row_count == table->row_capacity) {
        table->row_capacity = MAX(256, 2 * table->row_capacity);
        table->rows = g_renew(struct row, table->rows, table->row_capacity);
    }
    table->rows[table->row_count++] = row;
}

// Runs the program up to the end of a sequence.
static void read_sequence(struct line_table *table, struct bytes *program,
                          const struct header *header, const struct ranges *code) {
    struct bytes input = *program;
    struct row row = {.file = 1, .line = 1};
    uint32_t first = table->row_count;
    for (bool ended = false; !ended && input.start < input.end;) {
        unsigned opcode = *input.start++;
        if (opcode >= header->opcode_base) {
            uint8_t step = opcode - header->opcode_base;
            row.address += step / header->line_range * header->instruction_size;
            row.line += header->line_base + step % header->line_range;
            add_row(table, first, row);
            continue;
        }
        switch (opcode) {
        case DW_LNS_copy:
            add_row(table, first, row);
            break;
        case DW_LNS_advance_pc:
            row.address += read_leb128(&input, false) * header->instruction_size;
            break;
        case DW_LNS_advance_line:
            row.line += read_leb128(&input, true);
            break;
        case DW_LNS_set_file:
            row.file = read_leb128(&input, false);
            break;
        case DW_LNS_const_add_pc:
            row.address +=
                (255 - header->opcode_base) / header->line_range * header->instruction_size;
            break;
        case DW_LNS_fixed_advance_pc:
            row.address += read_fixed(&input, 2);
            break;
        case 0: {
            uint64_t length = read_leb128(&input, false);
            struct bytes operands = input;
            skip(&input, length);
            unsigned extended = read_fixed(&operands, 1);
            if (extended == DW_LNE_set_address)
                row.address = read_fixed(&operands, length - 1);
            ended = extended == DW_LNE_end_sequence;
            break;
        }
        default:
            for (unsigned i = header->operand_counts[opcode - 1]; i > 0; i--)
                read_leb128(&input, false);
        }
    }
    *program = input;
    if (table->row_count > first && ranges_find(code, table->rows[first].address))
        ranges_add(&table->sequences, table->rows[first].address, row.address,
                   (uint64_t)first << 32 | (table->row_count - first));
    else
        table->row_count = first;
}

struct line_table *line_table_new(const struct line_sections *sections, uint64_t offset,
                                  const char *directory, const struct ranges *code) {
    struct line_table *table = g_new0(struct line_table, 1);
    table->directory = directory ?: "";
    table->directories = g_array_new(false, false, sizeof(struct entry));
    table->files = g_array_new(false, false, sizeof(struct entry));
    struct bytes input = sections->line;
    if (!input.start)
        return table;
    skip(&input, offset);
    struct header header = {.sections = sections};
    if (read_header(table, &input, &header))
        while (input.start < input.end)
            read_sequence(table, &input, &header, code);
    ranges_sort(&table->sequences);
    return table;
}

void line_table_free(struct line_table *table) {
    g_array_unref(table->directories);
    g_array_unref(table->files);
    ranges_clear(&table->sequences);
    g_free(table->rows);
    g_free(table);
}

bool line_table_find(const struct line_table *table, uint64_t address, uint32_t *file,
                     uint32_t *line) {
    const struct range *sequence = ranges_find(&table->sequences, address);
    if (!sequence)
        return false;
    const struct row *row = table->rows + (sequence->item >> 32);
    for (uint32_t count = sequence->item; count > 1; count -= count / 2)
        if (row[count / 2].address <= address)
            row += count / 2;
    *file = row->file;
    *line = row->line;
    return true;
}

// Without `.` and `..`, so that a header has one name however it was included.
static const char *intern_path(const char *path) {
    if (g_path_is_absolute(path)) {
        g_autofree char *canonical = g_canonicalize_filename(path, NULL);
        return intern(canonical);
    }
    // A stand-in root shows whether a relative path climbs out of it; one that does is kept.
    g_autofree char *canonical = g_canonicalize_filename(path, "/\n");
    return intern(g_str_has_prefix(canonical, "/\n/") ? canonical + 3 : path);
}

const char *line_table_file(struct line_table *table, uint64_t file) {
    if (file >= table->files->len)
        return NULL;
    struct entry *entry = &g_array_index(table->files, struct entry, file);
    if (entry->path || !*entry->name)
        return entry->path;
    const char *directory = "", *root = "";
    if (!g_path_is_absolute(entry->name)) {
        if (entry->directory < table->directories->len)
            directory = g_array_index(table->directories, struct entry, entry->directory).name;
        // Directory 0 is the unit's own.
        if (!g_path_is_absolute(directory) && (entry->directory > 0 || !*directory))
            root = table->directory;
    }
    g_autofree char *path = g_build_filename(root, directory, entry->name, NULL);
    return entry->path = intern_path(path);
}
