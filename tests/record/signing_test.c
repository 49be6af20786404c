#include "record/signing.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>
#include <dwarf.h>
#include <glib.h>

enum { MARK = DW_CFA_AARCH64_negate_ra_state };

// Every other byte with a mark's value is data.
#define ENTRY(mark)                                                                                \
    {                                                                                              \
        33, 0, 0, 0, MARK, 0, 0, 0, MARK, 0, 0, 0, MARK, 0, 0, 0, 1, MARK, DW_CFA_advance_loc + 1, \
            mark, DW_CFA_def_cfa_offset, 0x80, MARK, DW_CFA_offset + 29, MARK,                     \
            DW_CFA_advance_loc2, MARK, MARK, mark, DW_CFA_expression, MARK, 2, MARK, MARK,         \
            DW_CFA_restore + 29, DW_CFA_remember_state, mark, MARK                                 \
    }

static void only_marks_are_erased(G_GNUC_UNUSED void **state) {
    uint8_t entry[] = ENTRY(MARK), expected[] = ENTRY(DW_CFA_nop);
    signing_erase_marks(entry, sizeof entry);
    assert_memory_equal(entry, expected, sizeof entry);
}

static void a_cut_entry_is_left_alone(G_GNUC_UNUSED void **state) {
    uint8_t entry[] = ENTRY(MARK), expected[] = ENTRY(MARK);
    for (size_t size = 0; size < sizeof entry - 1; size++)
        signing_erase_marks(entry, size);
    assert_memory_equal(entry, expected, sizeof entry);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_marks_are_erased),
                                       cmocka_unit_test(a_cut_entry_is_left_alone)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
