// The text reports, printed on standard output. A limit of 0 lists everything.
#pragma once

#include "analyze/churn.h"
#include "analyze/leaks.h"
#include "analyze/origins.h"
#include "analyze/outline.h"
#include "analyze/table.h"

// `churn` and `origins` are by site, or NULL to leave their columns out.
void show_top(const struct weights *weights, enum row_order order, const struct churn *churn,
              const struct origins *origins, uint32_t limit);

// Each change, with the stacks behind it.
void show_diff(const struct weights *weights, enum row_order order, uint32_t limit);

// Whole stacks. `churn` is by node.
void show_traces(const struct weights *weights, const struct churn *churn, uint32_t limit);

void show_tree(const struct weights *weights, const struct outline_options *options);

// The callers and callees of the sites that match. Returns false, silently, if there are none.
bool show_peek(const struct weights *weights, const GRegex *pattern);

void show_leaks(const struct leaks *leaks, const struct tree *tree, uint32_t limit);
