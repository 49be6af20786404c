// Reports laid out as Perl pprof's are, for the scripts and eyes that expect them.
#pragma once

#include "analyze/table.h"

struct pprof_layout {
    bool show_bytes; // in place of MB
    bool by_cum;
    uint32_t max_rows;
};

// "Total: 7.9 MB", or nothing for 0.
void pprof_print_total(const struct measure *measure, double total, struct pprof_layout layout);

// Flat, its share, the running sum's share, cumulative, its share, and the name.
void pprof_print_rows(const struct weights *weights, struct pprof_layout layout);

void pprof_print_stacks(const struct weights *weights);
