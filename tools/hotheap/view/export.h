// One measure in other tools' text formats. They can be far larger than the profile, so they are
// written as they are made; the caller checks the stream for errors.
#pragma once

#include <stdio.h>

#include "analyze/tree.h"

// A line `root;caller;leaf VALUE` for each stack.
void export_folded(FILE *file, const struct weights *weights);

// A sampled profile in speedscope's JSON.
void export_speedscope(FILE *file, const struct weights *weights, const char *title);

// The tree must be grouped BY_LINE.
void export_callgrind(FILE *file, const struct weights *weights);
