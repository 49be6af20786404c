// The reports of top, diff and leaks for other programs, printed on standard output.
#pragma once

#include "analyze/churn.h"
#include "analyze/leaks.h"
#include "analyze/origins.h"
#include "analyze/table.h"

// `churn` and `origins` are by site, or NULL.
void json_print_table(const struct weights *weights, enum row_order order,
                      const struct churn *churn, const struct origins *origins);

void json_print_leaks(const struct leaks *leaks, struct tree *tree);
