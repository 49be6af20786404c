// The parts that text reports are made of. All print on standard output.
#pragma once

#include "analyze/tree.h"
#include "view/text.h"

enum { VALUE_WIDTH = 10, SHARE_WIDTH = 8 };

// Right-aligned, with a space before it.
void cells_text(const char *text, int width, enum text_style style);

// The amount, and its share of the whole.
void cells_amount(const struct measure *measure, struct amount amount);

// The amount's sampling error, marked if it is a change within that error. Prints nothing at all
// for an exact measure, and neither does the heading.
void cells_error(const struct measure *measure, struct amount amount);
void cells_error_heading(const struct measure *measure);

// The first lines of a report: the headline, what 100% is, and a blank line.
void cells_headline(const struct measure *measure);

// The site's name and, if it is known, the line. Ends the row.
void cells_site(const struct tree *tree, uint32_t site, struct frame line);

// Under a row: a label, then the callers of a node, nearest first, on a few lines. They end where
// they join the stack of `above`, which is the node shown last under this row, or ROOT_NODE.
void cells_stack(const struct tree *tree, uint32_t node, uint32_t above, const char *label);

// Points to --hide if a heap report's first site looks like the program's own malloc wrapper.
void cells_wrapper_hint(const struct measure *measure, const struct tree *tree, uint32_t site);

// Say how many stacks of a row, or rows of a report, were left out, if any were.
void cells_more_stacks(const struct measure *measure, guint count, struct amount rest);
void cells_more_rows(const struct measure *measure, guint count, struct amount rest);

// A faint line of its own.
void cells_remark(const char *format, ...) G_GNUC_PRINTF(1, 2);

// How many of `count` rows to show, where a limit of 0 is none.
static inline guint cells_limited(guint count, uint32_t limit) {
    return limit && limit < count ? limit : count;
}
