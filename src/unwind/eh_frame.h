// Finds the entry of a module's .eh_frame that covers an address. Reads nothing outside the
// module's segments, whatever the data says.
#pragma once

#include "unwind/module.h"
#include "unwind/reader.h"

// A frame description entry (FDE), together with its common information entry (CIE).
struct hh_frame_entry {
    uintptr_t start;
    struct hh_reader common_program, program;
    uint64_t code_factor;
    int64_t data_factor;
    unsigned return_column, pointer_encoding;
    bool is_signal_frame;
};

// Reads the record at `address` and moves past it. Returns the size of the code that it covers,
// which is 0 for a CIE. At the section's end, or a record that is cut short, `address` becomes 0.
uintptr_t hh_next_frame_entry(const struct hh_module *module, uintptr_t *address,
                              struct hh_frame_entry *entry);

bool hh_find_frame_entry(const struct hh_module *module, uintptr_t address,
                         struct hh_frame_entry *entry);
