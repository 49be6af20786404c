// The numbers of a page, which page/data/ reads.
//
// A count takes seven bits to a byte, lowest first, with the top bit set in all but the last. A
// whole amount is the count 2 * magnitude + sign; any other is the count 1 and a double, least
// significant byte first.
#pragma once

#include "view/web/names.h"
#include "view/web/recording.h"
#include "view/web/shape.h"

// Comes first, once every other function has been named. These are all counts:
//
//     each function's module; each function's file
//     N; N places' functions; their files; their lines
//     N; for N nodes, how many levels its parent is above the node before; their places;
//         how many cells each has
//     each cell's tag
void pack_tree(GByteArray *out, const struct shape *shape, struct names *names);

// For each dump, groups of changes and then 0. A group is the number of its changes and their
// birth, then for each change how many cells it skips and the amount. Returns where it starts.
guint pack_track(GByteArray *out, const struct shape *shape, const struct track *track);
