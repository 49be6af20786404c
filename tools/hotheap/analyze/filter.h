// Selects samples and frames. A filter rewrites a profile, so every view and every export of it
// sees the same stacks.
#pragma once

#include "model/profile.h"

// All zero keeps everything, and folds wrappers. Strings are regular expressions; those for frames
// are tried on the function's names and, if they look like a path, on its source file and module.
struct filter_options {
    char *focus, *ignore;           // keep, drop the stacks that have a matching frame
    char *hide, *show;              // remove the frames that match, that do not match
    char *show_from;                // remove the callers of the outermost match
    char *prune_from;               // remove the callees of the innermost match
    char *thread, *label, *command; // keep the samples that match
    char *addresses;                // "START-END" in hexadecimal: keep samples whose leaf is in it
    gboolean no_inlines;            // charge inlined code to the function that holds it
    gboolean own;                   // charge system libraries at the leaves to their callers
    gboolean no_fold;               // keep allocators and wrappers at the leaves of heap stacks
};

struct filter;

// Compiles a user's regular expression, or fails with a G_OPTION_ERROR.
GRegex *filter_pattern(const char *text, GError **error);

// Fails with a G_OPTION_ERROR on a bad expression or range.
struct filter *filter_new(const struct filter_options *options, GError **error);
void filter_free(struct filter *filter);

// Moves the values of a named profile to the samples that they become, and zeroes those that are
// dropped. The catalog keeps the old samples, so skip any whose values are all 0. A filter
// remembers its work, and serves the profiles of one catalog.
void filter_apply(struct filter *filter, struct profile *profile);
