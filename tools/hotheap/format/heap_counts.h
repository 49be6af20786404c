// The `OBJECTS: BYTES [OBJECTS: BYTES]` that gperftools and jemalloc both write.
#pragma once

#include "format/reader.h"

struct heap_pair {
    double objects, bytes;
    double objects_variance, bytes_variance;
};

struct heap_counts {
    struct heap_pair live, allocated;
};

struct heap_columns {
    struct column *objects, *bytes;
};

bool heap_counts_take(struct span *text, struct heap_counts *counts);

// Turns what was sampled every `interval` bytes on average into an estimate with its variance.
void heap_pair_unsample(struct heap_pair *pair, double interval);

// How many blocks of a size each sampled one stands for.
double heap_sample_weight(double size, double interval);

// Sets the profile's kind and its sampling interval, 0 if exact, and adds the columns. Live bytes
// become the default. `allocated` is NULL for a file that has no such numbers.
void heap_columns_init(struct profile *profile, uint64_t interval, struct heap_columns *live,
                       struct heap_columns *allocated);
void heap_columns_add(const struct heap_columns *columns, uint32_t sample,
                      const struct heap_pair *pair);
