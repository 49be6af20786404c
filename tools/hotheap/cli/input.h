// From `[options] [BINARY] PROFILE...` to named, filtered profiles. A command lists the option
// groups that it takes, and then:
//
//     g_autoptr(Input) input = input_open(arguments, error);
//     if (!input)
//         return EXIT_FAILURE;
//     g_autoptr(GArray) rows = table_rows(input_weights(input), ORDER_BY_FLAT);
#pragma once

#include "analyze/filter.h"
#include "analyze/tree.h"
#include "cli/command.h"
#include "symbol/symbolizer.h"

extern const OptionGroup value_options;    // --value
extern const OptionGroup grouping_options; // --by
extern const OptionGroup base_options;     // --base, --normalize
extern const OptionGroup filter_options;   // --focus, --hide, --thread, ...
extern const OptionGroup symbol_options;   // --sysroot, --full-names, ...

// What those options set. A command with a syntax of its own may fill it in itself.
extern struct input_settings {
    char *value;
    enum grouping grouping;
    char *base;
    gboolean normalize;
    struct filter_options filter;
    char *sysroot;
    char **debug_directories;
    gboolean full_names;
    char **jit_maps, **perf_maps;
} input_settings;

struct input {
    GPtrArray *paths; // the PROFILE arguments
    struct catalog *catalog;
    struct symbolizer *symbolizer;
    struct jit_map *jit_map;
    struct filter *filter;
    struct tree *tree; // by --by; it fills as measures are weighed

    // Set by input_open only.
    struct profile *profile; // the PROFILE arguments, merged
    struct profile *base;    // NULL without --base
    struct measure *measure; // --value, or its change since --base

    struct weights *weights; // see input_weights
    GHashTable *notes_shown;
};

// Loads everything that the command line names. A dump prefix stands for its newest dump, or for
// the one that input_dump_before_exit gives.
struct input *input_open(char **arguments, GError **error);
void input_free(struct input *input);
typedef struct input Input;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Input, input_free)

// The measure laid on the tree. The input owns it.
const struct weights *input_weights(struct input *input);

// The steps of input_open, for commands that read a series or get their profiles elsewhere.

// What the options say about symbols. `binary` may be NULL.
struct symbol_options input_symbol_options(const char *binary);

// Takes BINARY and the options, and loads nothing. There need be no PROFILE.
struct input *input_new(char **arguments, GError **error);

// Loads `paths`, and --base, into the fields that input_open sets.
bool input_load(struct input *input, GError **error);

// Names and filters a profile over input->catalog, and prints its new notes on standard error.
bool input_prepare(struct input *input, struct profile *profile, GError **error);

// The PROFILE arguments in order, with each dump prefix replaced by its whole series.
GPtrArray *input_series_paths(const struct input *input);

// Loads and prepares each path in turn, under a progress bar, and frees it after `visit`.
bool input_each(struct input *input, const GPtrArray *paths,
                bool (*visit)(const struct profile *profile, void *context, GError **error),
                void *context, GError **error);

// If `last` ends the series of a prefix at an exit that had freed most of the heap: the path of the
// dump before it, to be freed. Otherwise NULL.
char *input_dump_before_exit(const char *prefix, const struct profile *last);
