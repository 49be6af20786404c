// Options that the text reports share.
#pragma once

#include "analyze/table.h"
#include "cli/command.h"

extern const OptionGroup limit_options; // -n
extern const OptionGroup json_options;  // --json
extern const OptionGroup order_options; // --sort, --cum

extern struct show_settings {
    int limit; // negative unless given
    gboolean json;
    enum row_order order;
} show_settings;

static inline uint32_t show_limit(uint32_t usual) {
    return show_settings.limit < 0 ? usual : (uint32_t)show_settings.limit;
}
