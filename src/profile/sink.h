// Runs a body and sends its text somewhere. Only inside a job of the writer.
#pragma once

#include "profile/output.h"

struct hh_content {
    hh_output_body *body;
    const char *reason; // may be NULL
    unsigned number;
    bool compressed;
    bool with_lag; // the preamble gets a blank `# lag:` line
};

// Returns 0, or a negated error number.
int hh_sink_to_descriptor(int descriptor, const struct hh_content *content);

// The `# lag:` line has a fixed width, so that it can be rewritten in place.
#define HH_LAG_LINE 64
void hh_sink_lag_line(char line[HH_LAG_LINE], const char *text);
// Where it was in the last file that had one.
size_t hh_sink_lag_offset(void);
