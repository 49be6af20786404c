#include "unwind/frame_table.h"

#include "base/file.h"
#include "base/memory.h"
#include "unwind/eh_frame.h"

#include <link.h>
#include <string.h>

// A length, a pointer to the CIE, and the start and size of the code.
#define LEAST_ENTRY 16

static bool read_at(int file, void *bytes, size_t size, uint64_t offset) {
    return HH_SYSCALL(SYS_pread64, file, bytes, size, offset) == (long)size;
}

static struct hh_range find_section(int file, uintptr_t bias) {
    static const char wanted[] = ".eh_frame";
    ElfW(Ehdr) header;
    ElfW(Shdr) names, section;
    char name[sizeof wanted];
    if (!read_at(file, &header, sizeof header, 0) ||
        !read_at(file, &names, sizeof names, header.e_shoff + header.e_shstrndx * sizeof names))
        return (struct hh_range){0};
    for (size_t i = 0; i < header.e_shnum; i++) {
        if (read_at(file, &section, sizeof section, header.e_shoff + i * sizeof section) &&
            read_at(file, name, sizeof name, names.sh_offset + section.sh_name) &&
            memcmp(name, wanted, sizeof name) == 0)
            return (struct hh_range){bias + section.sh_addr, section.sh_size};
    }
    return (struct hh_range){0};
}

// Shell's sort: the rows are nearly in order, and qsort would call malloc.
static void sort(struct hh_frame_row *rows, size_t count) {
    for (size_t gap = count; gap > 1;) {
        gap = gap < 5 ? 1 : (5 * gap - 1) / 11;
        for (size_t next = gap; next < count; next++) {
            struct hh_frame_row row = rows[next];
            size_t at = next;
            for (; at >= gap && rows[at - gap].start > row.start; at -= gap)
                rows[at] = rows[at - gap];
            rows[at] = row;
        }
    }
}

struct hh_frame_table hh_make_frame_table(const struct hh_module *module, uintptr_t bias) {
    int file = hh_open("/proc/self/exe", O_RDONLY, 0);
    if (file < 0 && (file = hh_open(module->path, O_RDONLY, 0)) < 0)
        return (struct hh_frame_table){0};
    struct hh_range section = find_section(file, bias);
    hh_close(file);

    size_t room = section.size <= module->range.size ? section.size / LEAST_ENTRY : 0;
    struct hh_frame_table table = {.base = section.start};
    if (!room || !(table.rows = hh_permanent(room * sizeof *table.rows, HH_USE_PROFILER)))
        return table;
    for (uintptr_t next = section.start; hh_range_has(section, next) && table.count < room;) {
        struct hh_frame_entry entry;
        uintptr_t at = next;
        if (hh_next_frame_entry(module, &next, &entry) && hh_range_has(module->range, entry.start))
            table.rows[table.count++] = (struct hh_frame_row){(int32_t)(entry.start - table.base),
                                                              (int32_t)(at - table.base)};
    }
    sort(table.rows, table.count);
    return table;
}
