#include "record/signing.h"

#include <dwarf.h>
#include <glib.h>
#include <string.h>

// A digit is that many bytes, `n` a LEB128 number, and `b` a block of bytes after its length.
static const char *const OPERANDS[DW_CFA_advance_loc] = {
    [DW_CFA_nop] = "",
    [DW_CFA_set_loc] = "4",
    [DW_CFA_advance_loc1] = "1",
    [DW_CFA_advance_loc2] = "2",
    [DW_CFA_advance_loc4] = "4",
    [DW_CFA_offset_extended] = "nn",
    [DW_CFA_restore_extended] = "n",
    [DW_CFA_undefined] = "n",
    [DW_CFA_same_value] = "n",
    [DW_CFA_register] = "nn",
    [DW_CFA_remember_state] = "",
    [DW_CFA_restore_state] = "",
    [DW_CFA_def_cfa] = "nn",
    [DW_CFA_def_cfa_register] = "n",
    [DW_CFA_def_cfa_offset] = "n",
    [DW_CFA_def_cfa_expression] = "b",
    [DW_CFA_expression] = "nb",
    [DW_CFA_offset_extended_sf] = "nn",
    [DW_CFA_def_cfa_sf] = "nn",
    [DW_CFA_def_cfa_offset_sf] = "n",
    [DW_CFA_val_offset] = "nn",
    [DW_CFA_val_offset_sf] = "nn",
    [DW_CFA_val_expression] = "nb",
    [DW_CFA_GNU_args_size] = "n",
};

static const char *operands_of(uint8_t operation) {
    if (operation < G_N_ELEMENTS(OPERANDS))
        return OPERANDS[operation];
    return operation >= DW_CFA_offset && operation < DW_CFA_restore ? "n" : "";
}

// May return more than `size`.
static uint64_t skip(const uint8_t *bytes, size_t size, uint64_t at, const char *operands) {
    for (; *operands; operands++) {
        if (g_ascii_isdigit(*operands)) {
            at += g_ascii_digit_value(*operands);
            continue;
        }
        uint32_t number = 0;
        for (unsigned shift = 0, byte = 0x80; byte & 0x80 && at < size; shift += 7) {
            byte = bytes[at++];
            number |= shift < 32 ? (byte & 0x7f) << shift : 0;
        }
        at += *operands == 'b' ? number : 0;
    }
    return at;
}

void signing_erase_marks(uint8_t *entry, size_t size) {
    uint32_t length;
    if (size < sizeof length)
        return;
    memcpy(&length, entry, sizeof length);
    if (length > size - sizeof length)
        return;
    size = sizeof length + length;
    // Past the CIE's place, the function's start and size, and the augmentation data.
    for (uint64_t at = skip(entry, size, sizeof length, "444b"); at < size;) {
        if (entry[at] == DW_CFA_AARCH64_negate_ra_state)
            entry[at] = DW_CFA_nop;
        const char *operands = operands_of(entry[at]);
        if (!operands)
            return;
        at = skip(entry, size, at + 1, operands);
    }
}
