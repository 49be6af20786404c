#include "symbol/unwind_entries.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

// Compilers write an entry's start as 4 bytes relative to that field. Of the letters that have
// data, they put the one for this encoding last.
static bool has_usual_encoding(const Dwarf_CIE *common) {
    return common->augmentation[0] == 'z' && strchr(common->augmentation, 'R') &&
           common->augmentation_data_size > 0 &&
           common->augmentation_data[common->augmentation_data_size - 1] ==
               (DW_EH_PE_pcrel | DW_EH_PE_sdata4);
}

// dwarf_frame_info would give the bounds of one row of a function's table, not of the function.
struct ranges unwind_entries_read(const struct elf_file *file) {
    struct ranges functions = {0};
    Elf_Scn *section = elf_file_section(file, ".eh_frame");
    Elf_Data *data = elf_rawdata(section, NULL);
    GElf_Shdr header;
    bool same_order =
        (file->header.e_ident[EI_DATA] == ELFDATA2LSB) == (G_BYTE_ORDER == G_LITTLE_ENDIAN);
    if (!data || !same_order || !gelf_getshdr(section, &header))
        return functions;

    g_autoptr(GHashTable) usual = g_hash_table_new(NULL, NULL); // offsets of common entries
    Dwarf_CFI_Entry entry;
    // After an error that can be skipped, `next` has moved on too.
    for (Dwarf_Off at = 0, next = 0;; at = next) {
        int result = dwarf_next_cfi(file->header.e_ident, data, true, at, &next, &entry);
        if (result > 0 || next == at)
            break;
        if (result < 0)
            continue;
        struct {
            int32_t start;
            uint32_t size;
        } code;
        if (dwarf_cfi_cie_p(&entry)) {
            if (has_usual_encoding(&entry.cie))
                g_hash_table_add(usual, (void *)at);
        } else if (entry.fde.end - entry.fde.start >= (ptrdiff_t)sizeof code &&
                   g_hash_table_contains(usual, (void *)entry.fde.CIE_pointer)) {
            memcpy(&code, entry.fde.start, sizeof code);
            uint64_t start = header.sh_addr + (entry.fde.start - (uint8_t *)data->d_buf);
            ranges_add(&functions, start + code.start, start + code.start + code.size, at);
        }
    }
    ranges_sort(&functions);
    return functions;
}
