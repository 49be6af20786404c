#pragma once

#include "profile/output.h"

// As hh_heap_write, but only the rows that have live blocks.
void hh_heap_write_live(struct hh_output *out);
