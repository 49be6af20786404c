// The rows of the browser's table: sites, with the call chains that the user has unfolded.
#pragma once

#include "analyze/outline.h"
#include "analyze/table.h"
#include "view/tui/prompt.h"

enum sorting { SORT_BY_SELF, SORT_BY_CHILDREN, SORT_BY_NAME, SORTING_COUNT };

struct browser_row {
    uint64_t path; // a hash of the sites from the table's row down to this one
    uint32_t site;
    uint32_t level;          // of indentation; 0 in the table itself
    struct amount self, all; // in a chain, `all` is what comes this way
    char mark;               // '+' if folded, '-' if unfolded, ' ' if there is no choice
};

// Paths are made of sites, so what is unfolded stays so while values come and go.
struct rows {
    const struct weights *weights;
    enum sorting sorting;
    bool callees;
    GArray *table;        // struct row, sorted
    GHashTable *outlines; // by site
    GHashTable *unfolded; // paths
    GArray *shown;        // struct browser_row
};

void rows_init(struct rows *rows);
void rows_clear(struct rows *rows);

// Starts again from `weights`, `sorting` and `callees`. Call rows_list next.
void rows_weigh(struct rows *rows);

// Fills `shown` with the sites that match `search`. Everything below the path `unfold_all` is
// unfolded on the way; 0 is no path.
void rows_list(struct rows *rows, const struct prompt *search, uint64_t unfold_all);

void rows_toggle(struct rows *rows, const struct browser_row *row);
