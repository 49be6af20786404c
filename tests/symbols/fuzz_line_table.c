// libFuzzer's entry point for DWARF line tables. The input also stands for both string sections.
#include "symbol/line_table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct bytes input = {data, data + size};
    struct line_sections sections = {.line = input, .line_strings = input, .strings = input};
    struct ranges code = {0};
    ranges_add(&code, 1, UINT64_MAX, 0);
    ranges_sort(&code);
    struct line_table *table = line_table_new(&sections, 0, "/build", &code);

    // An address that the table sets is somewhere in its bytes.
    for (size_t at = 0; at + sizeof(uint64_t) <= size; at++) {
        uint64_t address;
        uint32_t file, line;
        memcpy(&address, data + at, sizeof address);
        if (line_table_find(table, address + at % 64, &file, &line))
            line_table_file(table, file);
    }
    line_table_free(table);
    ranges_clear(&code);
    return 0;
}
