#include "unwind/eh_frame.h"

// The only encoding that linkers use for the search table: 4 signed bytes from the header's start.
#define TABLE_ENCODING 0x3b
#define POINTER_FORM_MASK 0x0f

// From an address to the end of its segment.
static struct hh_reader bytes_at(const struct hh_module *module, uintptr_t address) {
    const struct hh_segment *segment = hh_module_segment(module, address);
    if (!segment || !segment->readable)
        return (struct hh_reader){.failed = true};
    uintptr_t end = segment->range.start + segment->range.size;
    return (struct hh_reader){(const uint8_t *)address, (const uint8_t *)end, false};
}

static struct hh_reader record_at(const struct hh_module *module, uintptr_t address) {
    struct hh_reader bytes = bytes_at(module, address);
    if (bytes.failed)
        return bytes;
    uint64_t size = hh_take_unsigned(&bytes, 4);
    return hh_take_bytes(&bytes, size == UINT32_MAX ? hh_take_unsigned(&bytes, 8) : size);
}

static struct hh_frame_table linkers_table(const struct hh_module *module) {
    struct hh_reader header = bytes_at(module, module->eh_frame_header);
    unsigned version = hh_take_byte(&header), section_encoding = hh_take_byte(&header);
    unsigned count_encoding = hh_take_byte(&header), table_encoding = hh_take_byte(&header);
    hh_take_pointer(&header, section_encoding);
    size_t count = hh_take_pointer(&header, count_encoding);
    if (header.failed || version != 1 || table_encoding != TABLE_ENCODING ||
        count > (size_t)(header.end - header.at) / sizeof(struct hh_frame_row))
        count = 0;
    return (struct hh_frame_table){module->eh_frame_header, (void *)header.at, count};
}

// The address of the last entry that starts at or before `address`, or 0.
static uintptr_t search_table(const struct hh_module *module, uintptr_t address) {
    struct hh_frame_table table =
        module->eh_frame_header ? linkers_table(module) : module->own_table;
    if (!table.count)
        return 0;
    const struct hh_frame_row *row = table.rows;
    for (size_t count = table.count; count > 1; count -= count / 2)
        if (table.base + row[count / 2].start <= address)
            row += count / 2;
    return table.base + row->entry;
}

// Says through `augmented` whether the entries that share this record have augmentation data.
static bool read_common(struct hh_reader record, struct hh_frame_entry *entry, bool *augmented) {
    uint64_t id = hh_take_unsigned(&record, 4);
    unsigned version = hh_take_byte(&record);
    const uint8_t *letter = record.at;
    while (hh_take_byte(&record)) {
    }
    entry->code_factor = hh_take_uleb(&record);
    entry->data_factor = hh_take_sleb(&record);
    entry->return_column = version == 1 ? hh_take_byte(&record) : (unsigned)hh_take_uleb(&record);
    if (record.failed || id != 0 || (version != 1 && version != 3) || (*letter && *letter != 'z'))
        return false;

    *augmented = *letter == 'z';
    struct hh_reader data = hh_take_bytes(&record, *augmented ? hh_take_uleb(&record) : 0);
    for (; *letter; letter++) {
        if (*letter == 'R')
            entry->pointer_encoding = hh_take_byte(&data);
        else if (*letter == 'P')
            hh_take_pointer(&data, hh_take_byte(&data) & POINTER_FORM_MASK);
        else if (*letter == 'L')
            hh_take_byte(&data);
        else if (*letter == 'S')
            entry->is_signal_frame = true;
    }
    entry->common_program = record;
    return !data.failed;
}

uintptr_t hh_next_frame_entry(const struct hh_module *module, uintptr_t *address,
                              struct hh_frame_entry *entry) {
    *entry = (struct hh_frame_entry){0};
    struct hh_reader record = record_at(module, *address);
    *address = hh_has_more(&record) ? (uintptr_t)record.end : 0;
    uintptr_t common = (uintptr_t)record.at, distance = hh_take_unsigned(&record, 4);
    bool augmented = false;
    if (!distance || !read_common(record_at(module, common - distance), entry, &augmented))
        return 0;
    entry->start = hh_take_pointer(&record, entry->pointer_encoding);
    uintptr_t size = hh_take_pointer(&record, entry->pointer_encoding & POINTER_FORM_MASK);
    hh_take_bytes(&record, augmented ? hh_take_uleb(&record) : 0);
    entry->program = record;
    return record.failed ? 0 : size;
}

bool hh_find_frame_entry(const struct hh_module *module, uintptr_t address,
                         struct hh_frame_entry *entry) {
    uintptr_t size =
        hh_next_frame_entry(module, &(uintptr_t){search_table(module, address)}, entry);
    return address - entry->start < size;
}
