// Reads this program's own line tables, as they are and damaged.
#include "symbol/line_table.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <setjmp.h>

#include <cmocka.h>

static struct elf_file *self;
static struct line_sections sections;

static void agrees_with_libdw(void **state G_GNUC_UNUSED) {
    Dwarf *dwarf = dwarf_begin_elf(self->elf, DWARF_C_READ, NULL);
    int compared = 0;
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL; !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL);) {
        Dwarf_Attribute attribute;
        Dwarf_Word offset;
        Dwarf_Addr base, start, end;
        if (dwarf_formudata(dwarf_attr(&die, DW_AT_stmt_list, &attribute), &offset) != 0 ||
            dwarf_ranges(&die, 0, &base, &start, &end) <= 0 || !ranges_find(&self->code, start))
            continue;
        struct line_table *table = line_table_new(&sections, offset, NULL, &self->code);
        for (uint64_t address = start; address < end; address++) {
            Dwarf_Line *row = dwarf_getsrc_die(&die, address);
            int wanted;
            uint32_t file, line;
            if (dwarf_lineno(row, &wanted) != 0 || !line_table_find(table, address, &file, &line))
                continue;
            assert_int_equal(line, wanted);
            g_autofree char *name = g_path_get_basename(dwarf_linesrc(row, NULL, NULL));
            assert_true(g_str_has_suffix(line_table_file(table, file), name));
            compared++;
        }
        line_table_free(table);
    }
    assert_true(compared > 1000);
    dwarf_end(dwarf);
}

// Each copy is a block of its own, so that the sanitizer sees any read past its end.
static void survives_damage(void **state G_GNUC_UNUSED) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int answered = 0;
    for (int round = 0; round < 3000; round++) {
        int size = g_rand_int_range(random, 1, MIN(4096, sections.line.end - sections.line.start));
        g_autofree uint8_t *copy = g_memdup2(sections.line.start, size);
        for (int left = g_rand_int_range(random, 0, 6); left > 0; left--)
            copy[g_rand_int_range(random, 0, left % 2 ? size : MIN(size, 64))] = g_rand_int(random);
        struct line_sections damaged = sections;
        damaged.line = (struct bytes){copy, copy + size};
        struct line_table *table = line_table_new(&damaged, 0, "/", &self->code);
        const struct range *last = &self->code.ranges[self->code.count - 1];
        uint32_t file, line;
        for (uint64_t at = self->code.ranges->start; at < last->end; at += 97)
            if (line_table_find(table, at, &file, &line))
                answered += line_table_file(table, file) != NULL;
        line_table_free(table);
    }
    assert_true(answered > 0);
}

int main(void) {
    self = elf_file_open("/proc/self/exe", NULL);
    debug_sections_prepare(self, &sections);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_libdw),
        cmocka_unit_test(survives_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
