// The terminal browser: a table of sites whose call chains unfold, as in perf report.
#pragma once

#include "analyze/listing.h"
#include "analyze/tree.h"

struct browser_options {
    const char *title;
    const struct profile *profile, *base; // named, and over one catalog; `base` may be NULL
    const char *value;                    // a column, or NULL for the default
    bool normalize;
    enum grouping grouping;
    struct listing_context listing;

    // For a running process: returns its profile now, which the browser frees; or NULL, which ends
    // the refreshing.
    struct profile *(*fetch)(void *context, GError **error);
    void *fetch_context;
    double interval_seconds;
};

// Runs until the user quits. Fails if there is no terminal.
bool browser_run(const struct browser_options *options, GError **error);
