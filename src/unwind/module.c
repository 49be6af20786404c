#include "unwind/module.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/syscall.h"
#include "base/text.h"
#include "unwind/frame_table.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <sys/auxv.h>

typedef ElfW(Phdr) program_header;

// A module as the loader has it now.
struct image {
    const char *name;
    uintptr_t bias, eh_frame_header;
    const program_header *headers;
    unsigned header_count;
    bool is_program;
    const uint8_t *build_id;
    size_t build_id_size;
    uint64_t fingerprint;
};

static struct hh_module *_Atomic first;

static bool find_headers_at(struct image *image, uintptr_t start) {
    const ElfW(Ehdr) *file = (const ElfW(Ehdr) *)start;
    if (!hh_probe(start, sizeof *file) || memcmp(file->e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    image->headers = (const program_header *)(start + file->e_phoff);
    image->header_count = file->e_phnum;
    return hh_probe((uintptr_t)image->headers, image->header_count * sizeof(program_header));
}

static void find_build_id(struct image *image, const program_header *notes) {
    uintptr_t at = image->bias + notes->p_vaddr, end = at + notes->p_memsz;
    uintptr_t alignment = notes->p_align == 8 ? 8 : 4;
    while (at + sizeof(ElfW(Nhdr)) <= end) {
        const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)at;
        uintptr_t content = hh_align_up((uintptr_t)(note + 1) + note->n_namesz, alignment);
        at = hh_align_up(content + note->n_descsz, alignment);
        if (at <= end && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" &&
            memcmp(note + 1, "GNU", sizeof "GNU") == 0) {
            image->build_id = (const uint8_t *)content;
            image->build_id_size = note->n_descsz;
        }
    }
}

static bool is_mapped(const struct image *image, const program_header *part) {
    for (const program_header *load = image->headers; load < image->headers + image->header_count;
         load++)
        if (load->p_type == PT_LOAD && (load->p_flags & PF_R) && part->p_vaddr >= load->p_vaddr &&
            part->p_vaddr + part->p_memsz <= load->p_vaddr + load->p_memsz)
            return true;
    return false;
}

static bool find_image(uintptr_t address, struct image *image) {
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0 || !found.dlfo_link_map)
        return false;
    const struct link_map *map = found.dlfo_link_map;
    *image = (struct image){.name = map->l_name,
                            .bias = map->l_addr,
                            .eh_frame_header = (uintptr_t)found.dlfo_eh_frame,
                            .is_program = !map->l_name[0]};
    // For a module with gaps between its segments, the loader reports only the one segment.
    if (image->is_program) {
        image->headers = (const program_header *)getauxval(AT_PHDR);
        image->header_count = (unsigned)getauxval(AT_PHNUM);
    } else if (!find_headers_at(image, (uintptr_t)found.dlfo_map_start) &&
               !find_headers_at(image, image->bias)) {
        return false;
    }
    for (unsigned i = 0; i < image->header_count; i++)
        if (image->headers[i].p_type == PT_NOTE && is_mapped(image, &image->headers[i]))
            find_build_id(image, &image->headers[i]);

    uint64_t hash = hh_hash_bytes(image->bias, image->name, strlen(image->name));
    // This runs for each new return address. A build id stands for the layout too, and is shorter.
    if (!image->build_id_size)
        hash = hh_hash_bytes(hash, image->headers, image->header_count * sizeof(program_header));
    image->fingerprint = hh_hash_bytes(hash, image->build_id, image->build_id_size);
    return true;
}

static char *read_link(const char *link) {
    static const char deleted[] = " (deleted)";
    for (size_t size = 128; size <= PATH_MAX; size *= 2) {
        char *path = hh_permanent(size, HH_USE_PROFILER);
        long length = path ? HH_SYSCALL(SYS_readlinkat, AT_FDCWD, link, path, size) : 0;
        if (length <= 0)
            break;
        if ((size_t)length == size)
            continue;
        long shorter = length - (long)strlen(deleted);
        if (shorter > 0 && strcmp(path + shorter, deleted) == 0)
            path[shorter] = '\0';
        return path;
    }
    return NULL;
}

static const char *absolute_path(const char *name) {
    bool relative = name[0] != '/';
    size_t size = strlen(name) + 2 + (relative ? PATH_MAX : 0), length = 0;
    char *path = hh_permanent(size, HH_USE_PROFILER);
    if (!path)
        return "";
    if (relative && HH_SYSCALL(SYS_getcwd, path, PATH_MAX) > 0)
        length = strlen(path);
    hh_format(path + length, size - length, "%s%s", length ? "/" : "", name);
    return path;
}

// The loader's name may be a link, or relative to a directory that the program has left since, so
// the kernel is asked first.
static const char *find_path(const struct hh_module *module, const char *name) {
    if (hh_module_segment(module, getauxval(AT_SYSINFO_EHDR)))
        return "[vdso]";
    const char *path = NULL;
    for (unsigned i = 0; i < module->segment_count && !path; i++) {
        struct hh_range pages = hh_segment_pages(&module->segments[i]);
        char link[64];
        hh_format(link, sizeof link, "/proc/self/map_files/%lx-%lx", pages.start,
                  pages.start + pages.size);
        path = module->segments[i].executable ? read_link(link) : NULL;
    }
    if (!path && module->is_program)
        path = read_link("/proc/self/exe");
    return path ? path : absolute_path(module->is_program ? (char *)getauxval(AT_EXECFN) : name);
}

static struct hh_module *describe(const struct image *image) {
    struct hh_module *module = hh_permanent(
        sizeof *module + image->header_count * sizeof(struct hh_segment), HH_USE_PROFILER);
    if (!module)
        return NULL;
    module->fingerprint = image->fingerprint;
    module->is_program = image->is_program;
    module->eh_frame_header = image->eh_frame_header;
    if (image->build_id && image->build_id_size <= sizeof module->build_id) {
        module->build_id_size = (uint8_t)image->build_id_size;
        memcpy(module->build_id, image->build_id, image->build_id_size);
    }
    for (unsigned i = 0; i < image->header_count; i++) {
        const program_header *load = &image->headers[i];
        if (load->p_type != PT_LOAD)
            continue;
        struct hh_range range = {image->bias + load->p_vaddr, load->p_memsz};
        module->segments[module->segment_count++] =
            (struct hh_segment){range, load->p_offset, load->p_flags & PF_R, load->p_flags & PF_X};
        // ELF keeps loadable segments in ascending order.
        module->range.start = hh_segment_pages(&module->segments[0]).start;
        module->range.size = range.start + range.size - module->range.start;
    }
    module->path = find_path(module, image->name);
    if (module->is_program && !module->eh_frame_header)
        module->own_table = hh_make_frame_table(module, image->bias);
    return module;
}

struct hh_module *hh_first_module(void) {
    return atomic_load_explicit(&first, memory_order_acquire);
}

struct hh_module *hh_module_at(uintptr_t address) {
    struct image image;
    if (!find_image(address, &image))
        return NULL;
    for (struct hh_module *fresh = NULL;;) {
        struct hh_module *newest = hh_first_module();
        for (struct hh_module *module = newest; module; module = module->next)
            if (module->fingerprint == image.fingerprint)
                return module;
        if (!fresh && !(fresh = describe(&image)))
            return NULL;
        fresh->next = newest;
        fresh->index = newest ? newest->index + 1 : 0;
        if (atomic_compare_exchange_strong(&first, &newest, fresh))
            return fresh;
    }
}

bool hh_module_is_present(const struct hh_module *module) {
    struct image image;
    return module->is_program || (find_image(module->segments[0].range.start, &image) &&
                                  image.fingerprint == module->fingerprint);
}

const struct hh_segment *hh_module_segment(const struct hh_module *module, uintptr_t address) {
    for (unsigned i = 0; i < module->segment_count; i++)
        if (hh_range_has(module->segments[i].range, address))
            return &module->segments[i];
    return NULL;
}

struct hh_range hh_segment_pages(const struct hh_segment *segment) {
    uintptr_t page = hh_os_page_size(), start = segment->range.start & ~(page - 1);
    return (struct hh_range){start,
                             hh_align_up(segment->range.start + segment->range.size, page) - start};
}
