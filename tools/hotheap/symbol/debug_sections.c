#include "symbol/debug_sections.h"

#include "symbol/parallel.h"

#include <elfutils/libdwelf.h>
#include <libdeflate.h>
#include <zstd.h>

enum { COMPRESS_ZSTD = 2, GNU_HEADER_SIZE = 12 };

// The largest first, so that threads finish together.
static const char *const needed[] = {"info",   "line",     "str",     "abbrev",      "rnglists",
                                     "ranges", "line_str", "aranges", "str_offsets", "addr"};
enum { NEEDED_COUNT = G_N_ELEMENTS(needed), LINE = 1, STRINGS = 2, LINE_STRINGS = 6 };

struct section {
    Elf_Data *data;
    uint32_t compression; // 0 for none
    size_t header_size, full_size;
    void *buffer;
};

static void decompress(void *element) {
    struct section *section = element;
    if (!section->compression)
        return;
    const char *packed = (char *)section->data->d_buf + section->header_size;
    size_t packed_size = section->data->d_size - section->header_size, size = section->full_size;
    char *buffer = section->buffer = g_try_malloc(size);
    bool intact = false;
    if (buffer && section->compression == COMPRESS_ZSTD) {
        intact = ZSTD_decompress(buffer, size, packed, packed_size) == size;
    } else if (buffer && section->compression == ELFCOMPRESS_ZLIB) {
        struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
        intact = inflater && libdeflate_zlib_decompress(inflater, packed, packed_size, buffer, size,
                                                        NULL) == LIBDEFLATE_SUCCESS;
        libdeflate_free_decompressor(inflater);
    }
    section->data->d_buf = buffer;
    section->data->d_size = intact ? size : 0;
    section->data->d_type = ELF_T_BYTE;
}

static struct section examine(const struct elf_file *file, Elf_Scn *scn, bool gnu_style) {
    struct section section = {.data = elf_getdata(scn, NULL)};
    GElf_Chdr header;
    if (!section.data || !section.data->d_buf)
        return (struct section){0};
    if (gelf_getchdr(scn, &header)) {
        section.compression = header.ch_type;
        section.header_size = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
        section.full_size = header.ch_size;
    } else if (gnu_style && dwelf_scn_gnu_compressed_size(scn) >= 0) {
        section.compression = ELFCOMPRESS_ZLIB;
        section.header_size = GNU_HEADER_SIZE;
        section.full_size = dwelf_scn_gnu_compressed_size(scn);
    }
    return section;
}

static struct bytes contents(const struct section *section) {
    if (!section->data || !section->data->d_size)
        return (struct bytes){0};
    const uint8_t *start = section->data->d_buf;
    return (struct bytes){start, start + section->data->d_size};
}

void debug_sections_prepare(struct elf_file *file, struct line_sections *line_sections) {
    struct section sections[NEEDED_COUNT] = {0};
    bool compressed = false;
    for (Elf_Scn *scn = NULL; (scn = elf_nextscn(file->elf, scn));) {
        GElf_Shdr header;
        const char *name = elf_file_section_name(file, scn, &header);
        bool gnu_style = g_str_has_prefix(name, ".zdebug_");
        // libdw would follow dwz's link without checking the build id of what it finds.
        if (!gnu_style && !g_str_has_prefix(name, ".debug_") &&
            !g_str_equal(name, ".gnu_debugaltlink"))
            continue;
        size_t i = 0;
        while (i < NEEDED_COUNT && !g_str_equal(strchr(name, '_') + 1, needed[i]))
            i++;
        if (i < NEEDED_COUNT && !sections[i].data) {
            sections[i] = examine(file, scn, gnu_style);
            compressed |= sections[i].compression != 0;
        } else {
            header.sh_type = SHT_NOBITS;
        }
        header.sh_flags &= ~SHF_COMPRESSED;
        gelf_update_shdr(scn, &header); // the mapping is private
    }
    if (compressed)
        parallel_each(sections, NEEDED_COUNT, sizeof *sections, decompress);
    for (size_t i = 0; i < NEEDED_COUNT; i++)
        g_ptr_array_add(file->buffers, sections[i].buffer);
    *line_sections = (struct line_sections){
        contents(&sections[LINE]), contents(&sections[LINE_STRINGS]), contents(&sections[STRINGS])};
}
