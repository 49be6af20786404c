#include "symbol/elf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <lzma.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SMALLEST_PAGE = 4096, LARGEST_PAGE = 65536, MAX_EMBEDDED_SIZE = 256 << 20 };

static char *read_build_id(Elf *elf) {
    const void *bytes;
    ssize_t length = dwelf_elf_gnu_build_id(elf, &bytes);
    return length > 0 ? elf_file_hexadecimal(bytes, length) : NULL;
}

char *elf_file_hexadecimal(const uint8_t *bytes, size_t length) {
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < length; i++)
        g_string_append_printf(text, "%02x", bytes[i]);
    return g_string_free(text, false);
}

static void read_layout(struct elf_file *file) {
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
            g_array_append_val(file->segments, segment);

    file->has_code = true;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR))
            continue;
        ranges_add(&file->code, header.sh_addr, header.sh_addr + header.sh_size, 0);
        file->has_code &= header.sh_type != SHT_NOBITS;
    }
    ranges_sort(&file->code);
    for (guint i = 0; i < file->segments->len && !file->has_code; i++)
        g_array_index(file->segments, GElf_Phdr, i).p_filesz = 0;
}

// Takes over `elf` and `descriptor`, also when it fails.
static struct elf_file *adopt(Elf *elf, int descriptor, const char *path) {
    struct elf_file *file = g_new0(struct elf_file, 1);
    file->elf = elf;
    file->descriptor = descriptor;
    file->path = g_strdup(path);
    file->segments = g_array_new(false, false, sizeof(GElf_Phdr));
    file->buffers = g_ptr_array_new_with_free_func(g_free);
    if (!elf || !gelf_getehdr(elf, &file->header)) {
        elf_file_close(file);
        return NULL;
    }
    file->build_id = read_build_id(elf);
    read_layout(file);
    return file;
}

struct elf_file *elf_file_open(const char *path, GError **error) {
    // A profile may name anything, and opening a pipe or a device could block or have effects.
    struct stat status;
    bool special = stat(path, &status) == 0 && !S_ISREG(status.st_mode);
    int descriptor = special ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 && !special) {
        g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(errno), "cannot open %s: %s", path,
                    g_strerror(errno));
        return NULL;
    }
    elf_version(EV_CURRENT);
    struct elf_file *file =
        adopt(elf_begin(descriptor, ELF_C_READ_MMAP_PRIVATE, NULL), descriptor, path);
    if (!file)
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL, "%s is not an ELF file", path);
    return file;
}

// Takes over `image`, also when it fails.
static struct elf_file *open_image(char *image, size_t size, const char *path) {
    elf_version(EV_CURRENT);
    struct elf_file *file = adopt(elf_memory(image, size), -1, path);
    if (file)
        g_ptr_array_add(file->buffers, image);
    else
        g_free(image);
    return file;
}

struct elf_file *elf_file_open_vdso(void) {
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return NULL;
    size_t size = header->e_shoff + header->e_shnum * header->e_shentsize;
    return open_image(g_memdup2(header, size), size, "[vdso]");
}

struct elf_file *elf_file_open_embedded(const struct elf_file *outer) {
    Elf_Data *data = elf_getdata(elf_file_section(outer, ".gnu_debugdata"), NULL);
    lzma_ret result = LZMA_BUF_ERROR;
    for (size_t room = data ? 16 * data->d_size : 0;
         room > 0 && room <= MAX_EMBEDDED_SIZE && result == LZMA_BUF_ERROR; room *= 4) {
        g_autofree uint8_t *image = g_malloc(room);
        uint64_t memory_limit = MAX_EMBEDDED_SIZE;
        size_t read = 0, size = 0;
        result = lzma_stream_buffer_decode(&memory_limit, 0, NULL, data->d_buf, &read, data->d_size,
                                           image, &size, room);
        if (result == LZMA_OK)
            return open_image((char *)g_steal_pointer(&image), size, outer->path);
    }
    return NULL;
}

void elf_file_close(struct elf_file *file) {
    if (!file)
        return;
    elf_end(file->elf);
    if (file->descriptor >= 0)
        close(file->descriptor);
    g_ptr_array_unref(file->buffers);
    g_array_unref(file->segments);
    ranges_clear(&file->code);
    g_free(file->build_id);
    g_free(file->path);
    g_free(file);
}

const char *elf_file_section_name(const struct elf_file *file, Elf_Scn *section,
                                  GElf_Shdr *header) {
    size_t names;
    *header = (GElf_Shdr){0};
    if (!gelf_getshdr(section, header) || elf_getshdrstrndx(file->elf, &names) != 0)
        return "";
    return elf_strptr(file->elf, names, header->sh_name) ?: "";
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        if (g_str_equal(elf_file_section_name(file, section, &header), name) &&
            header.sh_type != SHT_NOBITS)
            return section;
    return NULL;
}

bool elf_file_has_dwarf(const struct elf_file *file) {
    return elf_file_section(file, ".debug_info") || elf_file_section(file, ".zdebug_info");
}

bool elf_file_address(const struct elf_file *file, uint64_t file_offset, uint64_t *address) {
    for (guint i = 0; i < file->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(file->segments, GElf_Phdr, i);
        *address = file_offset - segment->p_offset + segment->p_vaddr;
        if (file_offset - segment->p_offset < segment->p_filesz)
            return true;
    }
    return false;
}

bool elf_file_offset(const struct elf_file *file, uint64_t address, uint64_t *file_offset) {
    for (guint i = 0; i < file->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(file->segments, GElf_Phdr, i);
        *file_offset = address - segment->p_vaddr + segment->p_offset;
        if (address - segment->p_vaddr < segment->p_filesz)
            return true;
    }
    return false;
}

const uint8_t *elf_file_bytes(const struct elf_file *file, uint64_t file_offset, uint64_t size) {
    size_t total;
    const char *image = elf_rawfile(file->elf, &total);
    if (!image || file_offset > total || size > total - file_offset)
        return NULL;
    return (const uint8_t *)image + file_offset;
}

bool elf_file_follows_call(const struct elf_file *file, uint64_t file_offset) {
    enum { LONGEST_CALL = 7 };
    const uint8_t *before = elf_file_bytes(file, file_offset - LONGEST_CALL, LONGEST_CALL);
    if (!before)
        return false;
    const uint8_t *end = before + LONGEST_CALL;
    if (file->header.e_machine == EM_AARCH64) // bl, or blr and its authenticating forms
        return file_offset % 4 == 0 &&
               ((end[-1] & 0xfc) == 0x94 || ((end[-1] & 0xfe) == 0xd6 && end[-2] == 0x3f));
    if (file->header.e_machine != EM_X86_64 && file->header.e_machine != EM_386)
        return true;
    for (int length = 2; length <= LONGEST_CALL; length++) // ff /2, with any operand
        if (length != 5 && end[-length] == 0xff && (end[1 - length] & 0x38) == 0x10)
            return true;
    return end[-5] == 0xe8;
}

// The bytes of the whole pages that hold a segment.
static uint64_t mapped_size(const GElf_Phdr *segment, uint64_t page) {
    return (segment->p_vaddr % page + segment->p_memsz + page - 1) / page * page;
}

bool elf_file_fit_mapping(struct elf_file *file, uint64_t file_offset, uint64_t size) {
    GElf_Phdr *only = NULL;
    for (uint64_t page = SMALLEST_PAGE; page <= LARGEST_PAGE && !only; page *= 4) {
        for (guint i = 0; i < file->segments->len; i++) {
            GElf_Phdr *segment = &g_array_index(file->segments, GElf_Phdr, i);
            if (file->has_code) {
                // mprotect may have split the segment's mapping, so a part of it will do.
                uint64_t first = segment->p_offset / page * page;
                if (file_offset % page == 0 && size % page == 0 && file_offset >= first &&
                    file_offset + size <= first + mapped_size(segment, page))
                    return true;
            } else if (size == mapped_size(segment, page)) {
                if (only)
                    return false;
                only = segment;
                only->p_offset = file_offset + only->p_vaddr % page;
            }
        }
    }
    if (only)
        only->p_filesz = only->p_memsz;
    return only;
}
