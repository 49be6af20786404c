// gcc leaves .eh_frame_hdr out of a fully static program, so its search table is made here.
#pragma once

#include "unwind/module.h"

// Signal-safe. Empty if the program's file cannot be read, as only that says where .eh_frame is.
struct hh_frame_table hh_make_frame_table(const struct hh_module *module, uintptr_t bias);
