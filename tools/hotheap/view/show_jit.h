// The report of `hotheap jit`, on standard output.
#pragma once

#include <jansson.h>

#include "analyze/jit.h"

// `samples` counts the samples behind the column, or is NULL. A `limit` of 0 shows every row.
void show_jit(const struct column *column, const struct jit_split *split,
              const struct jit_split *samples, uint32_t limit);

json_t *show_jit_json(const struct column *column, const struct jit_split *split);
