// What report and web share: from the command line to a page.
#pragma once

#include "cli/annotate.h"

extern const OptionGroup page_options; // --source, --max-size

// The option groups that page_from_arguments obeys.
#define PAGE_OPTION_GROUPS                                                                         \
    &page_options, &source_options, &value_options, &base_options, &filter_options, &symbol_options

GString *page_from_arguments(char **arguments, GError **error);
