// The pages that open over the table: annotated code, and help.
#pragma once

#include "analyze/listing.h"

// Each returns when the user leaves it.
void pager_annotate(const struct measure *measure, const struct annotation *annotation,
                    const struct listing_context *context);
void pager_help(const GPtrArray *notes);
