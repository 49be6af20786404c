#include "record/image.h"

#include <dwarf.h>
#include <string.h>

#include "record/signing.h"
#include "symbol/unwind_entries.h"

// No process has memory here. A file that is not relocatable keeps its true addresses, which its
// tables may spell out.
#define RELOCATABLE_BASE (UINT64_C(1) << 62)

struct eh_frame_header {
    uint8_t version, pointer_encoding, count_encoding, table_encoding;
    int32_t eh_frame; // relative to this field
    uint32_t count;
};

// Both are relative to the table's base.
struct table_entry {
    int32_t function, description;
};

struct image {
    uint64_t base;
    GArray *segments;    // GElf_Phdr of type PT_LOAD
    struct ranges stubs; // file offsets
    uint64_t trampoline; // a file offset, or 0
    GByteArray *tables;  // .eh_frame and a sorted table of its entries
    uint64_t tables_address, table_base, table_address, entry_count;
};

static bool copy_tables(struct image *image, const struct elf_file *file, uint64_t offset,
                        uint64_t address, uint64_t size) {
    const uint8_t *data = elf_file_bytes(file, offset, size);
    if (!data || size > INT32_MAX)
        return false;
    // libunwind reads aligned words.
    static const uint8_t padding[sizeof(unw_word_t)];
    image->tables_address = address - address % sizeof padding;
    g_byte_array_append(image->tables, padding, address % sizeof padding);
    g_byte_array_append(image->tables, data, size);
    g_byte_array_append(image->tables, padding, -image->tables->len % sizeof padding);
    return true;
}

static bool use_header(struct image *image, const struct elf_file *file, const GElf_Phdr *place) {
    struct eh_frame_header header;
    const uint8_t *data = elf_file_bytes(file, place->p_offset, sizeof header);
    if (!data)
        return false;
    memcpy(&header, data, sizeof header);
    if (header.version != 1 || header.pointer_encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
        header.count_encoding != DW_EH_PE_udata4 ||
        header.table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return false;

    // Linkers put .eh_frame before or after its header, in the same segment.
    uint64_t eh_frame =
        place->p_vaddr + offsetof(struct eh_frame_header, eh_frame) + header.eh_frame;
    uint64_t start = MIN(eh_frame, place->p_vaddr);
    for (guint i = 0; i < image->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(image->segments, GElf_Phdr, i);
        uint64_t skipped = start - segment->p_vaddr;
        if (skipped < segment->p_filesz && copy_tables(image, file, segment->p_offset + skipped,
                                                       start, segment->p_filesz - skipped)) {
            image->table_base = place->p_vaddr;
            image->table_address = place->p_vaddr + sizeof header;
            image->entry_count = header.count;
            return true;
        }
    }
    return false;
}

// For static programs, which are linked without the header.
static void use_section(struct image *image, const struct elf_file *file) {
    GElf_Shdr header;
    if (!gelf_getshdr(elf_file_section(file, ".eh_frame"), &header) ||
        !copy_tables(image, file, header.sh_offset, header.sh_addr, header.sh_size))
        return;
    struct ranges functions = unwind_entries_read(file);
    image->table_base = header.sh_addr;
    image->table_address = image->tables_address + image->tables->len;
    image->entry_count = functions.count;
    for (size_t i = 0; i < functions.count; i++) {
        struct table_entry entry = {(int32_t)(functions.ranges[i].start - header.sh_addr),
                                    (int32_t)functions.ranges[i].item};
        g_byte_array_append(image->tables, (uint8_t *)&entry, sizeof entry);
    }
    ranges_clear(&functions);
}

static void find_stubs(struct image *image, const struct elf_file *file) {
    static const char *const names[] = {".plt", ".plt.got", ".plt.sec", ".iplt"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        GElf_Shdr header;
        if (gelf_getshdr(elf_file_section(file, names[i]), &header))
            ranges_add(&image->stubs, header.sh_offset, header.sh_offset + header.sh_size, 0);
    }
    ranges_sort(&image->stubs);
}

static void erase_signing_marks(struct image *image, const struct elf_file *file) {
    GElf_Shdr header;
    if (!gelf_getshdr(elf_file_section(file, ".eh_frame"), &header))
        return;
    struct ranges functions = unwind_entries_read(file);
    for (size_t i = 0; i < functions.count; i++) {
        uint64_t offset = header.sh_addr + functions.ranges[i].item - image->tables_address;
        if (offset < image->tables->len)
            signing_erase_marks(image->tables->data + offset, image->tables->len - offset);
    }
    ranges_clear(&functions);
}

void image_find_trampoline(struct image *image, const struct elf_file *vdso) {
    static const uint32_t code[] = {0xd2801168, 0xd4000001}; // mov x8, #139; svc #0
    size_t size;
    const char *bytes = elf_rawfile(vdso->elf, &size);
    if (bytes && vdso->header.e_machine == EM_AARCH64) {
        const char *found = memmem(bytes, size, code, sizeof code);
        image->trampoline = found ? found - bytes : 0;
    }
}

struct image *image_read(const struct elf_file *file) {
    struct image *image = g_new(struct image, 1);
    *image = (struct image){
        .base = file->header.e_type == ET_EXEC ? 0 : RELOCATABLE_BASE,
        .segments = g_array_new(false, false, sizeof(GElf_Phdr)),
        .tables = g_byte_array_new(),
    };
    GElf_Phdr segment, header = {.p_type = PT_NULL};
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD)
            g_array_append_val(image->segments, segment);
        else if (segment.p_type == PT_GNU_EH_FRAME)
            header = segment;
    }
    if (header.p_type == PT_NULL || !use_header(image, file, &header))
        use_section(image, file);
    if (file->header.e_machine == EM_AARCH64)
        erase_signing_marks(image, file);
    find_stubs(image, file);
    return image;
}

void image_free(struct image *image) {
    g_array_unref(image->segments);
    ranges_clear(&image->stubs);
    g_byte_array_unref(image->tables);
    g_free(image);
}

uint64_t image_address(const struct image *image, uint64_t file_offset) {
    for (guint i = 0; i < image->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(image->segments, GElf_Phdr, i);
        if (file_offset - segment->p_offset < segment->p_filesz)
            return image->base + segment->p_vaddr + (file_offset - segment->p_offset);
    }
    return 0;
}

bool image_is_stub(const struct image *image, uint64_t file_offset) {
    return ranges_find(&image->stubs, file_offset) != NULL;
}

bool image_is_trampoline(const struct image *image, uint64_t file_offset) {
    // From the byte before it, where a call that returned there would end, to its system call.
    return image->trampoline && file_offset - (image->trampoline - 1) <= 1 + sizeof(uint32_t);
}

bool image_table(const struct image *image, unw_dyn_info_t *table) {
    *table = (unw_dyn_info_t){
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .end_ip = UINT64_MAX,
        .u.rti.segbase = image->base + image->table_base,
        .u.rti.table_data = image->base + image->table_address,
        .u.rti.table_len = image->entry_count * sizeof(struct table_entry) / sizeof(unw_word_t),
    };
    return image->entry_count > 0;
}

bool image_word(const struct image *image, uint64_t address, unw_word_t *word) {
    uint64_t offset = address - image->base - image->tables_address;
    if (offset < image->tables->len && image->tables->len - offset >= sizeof *word) {
        memcpy(word, image->tables->data + offset, sizeof *word);
        return true;
    }
    // The tables point to the address of a personality routine. It is read, but never used.
    *word = 0;
    for (guint i = 0; i < image->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(image->segments, GElf_Phdr, i);
        if ((segment->p_flags & PF_W) &&
            address - image->base - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    return false;
}
