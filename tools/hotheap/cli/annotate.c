#include "cli/annotate.h"

#include "cli/show_options.h"
#include "view/cells.h"
#include "view/listing_text.h"

#include <stdio.h>

enum { USUAL_FUNCTIONS = 10 };

static char **source_directories;
static int margin = 5;

const OptionGroup source_options = {
    "Source files",
    (const GOptionEntry[]){
        {"source-dir", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &source_directories,
         "Look for source files here first; may be repeated", "DIR"},
        G_OPTION_ENTRY_NULL,
    },
};

const OptionGroup annotate_options = {
    "Listing",
    (const GOptionEntry[]){
        {"context", 'C', 0, G_OPTION_ARG_INT, &margin,
         "Show N source lines around those with a value (5)", "N"},
        G_OPTION_ENTRY_NULL,
    },
};

struct sources *annotate_sources(void) {
    return sources_new(source_directories, input_settings.sysroot);
}

struct pattern {
    const char *text; // NULL matches everything
    GRegex *regex;
};

// A name pasted from a report matches too, though `operator[]` is no regular expression.
static bool matches(const char *name, void *context) {
    const struct pattern *pattern = context;
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    return !pattern->text || g_str_equal(name, pattern->text) ||
           (pattern->regex && g_regex_match(pattern->regex, valid, 0, NULL));
}

static gboolean is_named(const void *annotation, const void *name) {
    return g_strcmp0(((const struct annotation *)annotation)->name, name) == 0;
}

static void print_line(enum text_style style, char *text) {
    printf("%s%s%s\n", text_style(style), text, text_style(STYLE_PLAIN));
    g_free(text);
}

static void print_listings(const struct input *input, const GPtrArray *annotations, guint count,
                           listing_maker *make_listing) {
    const struct measure *measure = input->measure;
    struct listing_context context = {input->catalog, input->symbolizer, annotate_sources(),
                                      input_settings.full_names, margin};
    print_line(STYLE_BOLD, text_headline(measure));
    for (guint i = 0; i < count; i++) {
        const struct annotation *annotation = annotations->pdata[i];
        putchar('\n');
        print_line(STYLE_BOLD, listing_text_title(measure, annotation));
        print_line(STYLE_FAINT, listing_text_columns(measure));
        g_autoptr(GArray) rows = make_listing(annotation, &context);
        for (guint j = 0; j < rows->len; j++) {
            const struct listing_row *row = &g_array_index(rows, struct listing_row, j);
            print_line(listing_text_style(measure, annotation, row),
                       listing_text_row(measure, annotation, row));
        }
    }
    sources_free(context.sources);
}

int annotate_run(char **arguments, listing_maker *make_listing, GError **error) {
    if (margin < 0)
        return command_usage_error(error, "--context cannot be negative");
    struct pattern pattern = {.text = arguments[0] && arguments[1] ? *arguments++ : NULL};
    g_autoptr(GError) bad_regex = NULL;
    g_autofree char *valid = g_utf8_make_valid(pattern.text ?: "", -1);
    g_autoptr(GRegex) regex = g_regex_new(valid, 0, 0, &bad_regex);
    pattern.regex = regex;
    g_autoptr(Input) input = input_open(arguments, error);
    if (!input)
        return EXIT_FAILURE;

    g_autoptr(GPtrArray) annotations = annotations_new(
        input->catalog, input->measure, input_settings.full_names, matches, &pattern);
    if (annotations->len == 0 && bad_regex)
        return command_usage_error(error, "%s", bad_regex->message);
    if (annotations->len == 0 && !pattern.text) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "no function has any %s",
                    text_measure_name(input->measure));
        return EXIT_FAILURE;
    }
    if (annotations->len == 0) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                    "no function that matches '%s' has any %s%s", valid,
                    text_measure_name(input->measure),
                    g_file_test(valid, G_FILE_TEST_EXISTS) ? "; REGEX comes before the files" : "");
        return EXIT_FAILURE;
    }
    guint exact;
    if (g_ptr_array_find_with_equal_func(annotations, pattern.text, is_named, &exact))
        g_ptr_array_insert(annotations, 0, g_ptr_array_steal_index(annotations, exact));
    guint count = cells_limited(annotations->len, show_limit(USUAL_FUNCTIONS));
    print_listings(input, annotations, count, make_listing);
    cells_more_rows(input->measure, annotations->len - count, (struct amount){0});
    return EXIT_SUCCESS;
}
