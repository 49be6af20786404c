// One self-contained web page for a profile, a pair of them or a series.
#pragma once

#include "analyze/leaks.h"
#include "analyze/listing.h"
#include "view/web/recording.h"

struct page_request {
    const struct recording *recording;
    struct tree *tree; // by function
    const char *title;
    const char *value; // the column that the page opens on
    bool normalize;
    const struct leaks *leaks;             // over `tree`; NULL unless it is a series
    const struct listing_context *listing; // NULL to embed no source
    double max_bytes;
};

// Leaves out detail to stay within `max_bytes`, but not all of it: the page may still be larger.
GString *page_render(const struct page_request *request);
