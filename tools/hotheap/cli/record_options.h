// The options of `hotheap record`.
#pragma once

#include <hotheap/collector.h>

#include "cli/command.h"

extern const OptionGroup record_target_options, record_sampling_options, record_buffer_options;

struct record_settings {
    struct hotheap_collector_settings collector;
    double seconds; // negative for no limit
    const char *output;
    char **jit_maps;
};

// What the options asked for. It refers to memory that is never freed.
bool record_settings_get(struct record_settings *settings, GError **error);
