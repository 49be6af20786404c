// What the readers of `perf script` and of its condensed form share: frames, commands and events
// as perf prints them, each interpreted once.
#pragma once

#include "format/reader.h"

struct perf_samples;

struct perf_samples *perf_samples_new(struct profile *profile, const char *format);
void perf_samples_free(struct perf_samples *samples);
typedef struct perf_samples PerfSamples;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfSamples, perf_samples_free)

// Whether a line begins as a frame does: a hexadecimal word.
bool perf_is_frame(struct span line);

// Adds the next frame of the stack, which goes from leaf to root. `text` is a line
// `ADDRESS [SYMBOL[+0xOFFSET]] [(OBJECT)]` with any lines that belong to it: before it those of
// calls inlined at that address, and after each a `FILE:LINE`. Fails with an error about `file`.
bool perf_samples_push(struct perf_samples *samples, struct span file, struct span text,
                       GError **error);

// Counts the stack and begins a new one. Empty spans and a period of 0 stand for missing fields.
bool perf_samples_add(struct perf_samples *samples, struct span command, struct span event,
                      uint64_t period, GError **error);
