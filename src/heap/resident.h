#pragma once

#include "profile/output.h"

// The `# memory:` line, whose parts add up to the resident size. `live` is the profile's total.
void hh_write_resident(struct hh_output *out, uint64_t live);
