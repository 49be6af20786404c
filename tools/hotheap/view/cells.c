#include "view/cells.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { ERROR_WIDTH = 11, USUAL_COLUMNS = 100, CALLER_LINES = 3, CALLER_NAME_LIMIT = 60 };

void cells_text(const char *text, int width, enum text_style style) {
    int padding = MAX(width - (int)g_utf8_strlen(text, -1), 1);
    if (style == STYLE_PLAIN)
        printf("%*s%s", padding, "", text);
    else
        printf("%*s%s%s%s", padding, "", text_style(style), text, text_style(STYLE_PLAIN));
}

void cells_amount(const struct measure *measure, struct amount amount) {
    bool zero = amount_is_zero(amount);
    enum text_style style = zero ? STYLE_FAINT : text_amount_style(measure, amount);
    cells_text(zero ? "." : text_amount(measure, amount).text, VALUE_WIDTH, style);
    cells_text(zero ? "" : text_share(measure, amount).text, SHARE_WIDTH, style);
}

void cells_error(const struct measure *measure, struct amount amount) {
    if (measure->total.variance == 0)
        return;
    bool doubtful = measure->is_change && amount_is_noise(amount);
    cells_text(text_error(measure, amount).text, ERROR_WIDTH, STYLE_FAINT);
    if (measure->is_change)
        cells_text(doubtful ? "~" : " ", 2, STYLE_PLAIN);
}

void cells_error_heading(const struct measure *measure) {
    if (measure->total.variance == 0)
        return;
    cells_text("error", ERROR_WIDTH, STYLE_BOLD);
    if (measure->is_change)
        cells_text(" ", 2, STYLE_PLAIN);
}

void cells_headline(const struct measure *measure) {
    g_autofree char *headline = text_headline(measure);
    printf("%s%s%s\n", text_style(STYLE_BOLD), headline, text_style(STYLE_PLAIN));
    if (measure->is_change && measure->total.base != 0)
        cells_remark(
            "100%% is the old total, %s.%s", text_value(measure->total.base, measure->unit).text,
            measure->total.variance ? " A change marked ~ is within the sampling error." : "");
    putchar('\n');
}

void cells_site(const struct tree *tree, uint32_t site, struct frame line) {
    fputs("  ", stdout);
    text_print_name(tree->sites[site].name);
    if (line.line && line.file) {
        g_autofree char *base = g_path_get_basename(line.file);
        printf("  %s", text_style(STYLE_FAINT));
        text_print_name(base);
        printf(":%u%s", line.line, text_style(STYLE_PLAIN));
    }
    putchar('\n');
}

static int screen_columns(void) {
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col
                                                                       : USUAL_COLUMNS;
}

// What lies beyond these is the same in every program.
static bool starts_program(const char *name) {
    return g_str_has_prefix(name, "__libc_start_") || g_str_equal(name, "start_thread");
}

void cells_stack(const struct tree *tree, uint32_t node, uint32_t above, const char *label) {
    const struct tree_node *nodes = tree->nodes;
    uint32_t first = nodes[node].parent;
    if (!*label && (first == ROOT_NODE || starts_program(tree->sites[nodes[first].site].name)))
        return;
    const int indent = VALUE_WIDTH + SHARE_WIDTH;
    cells_text(label, indent, STYLE_FAINT);
    int columns = screen_columns(), column = indent, lines = 1;
    fputs(text_style(STYLE_FAINT), stdout);
    for (uint32_t caller = first; caller; caller = nodes[caller].parent) {
        const char *raw = tree->sites[nodes[caller].site].name;
        if (starts_program(raw))
            break;
        uint32_t repeats = 1;
        for (; nodes[nodes[caller].parent].site == nodes[caller].site; repeats++)
            caller = nodes[caller].parent;
        g_autofree char *name = text_name(raw, CALLER_NAME_LIMIT);
        g_autofree char *step = repeats > 1 ? g_strdup_printf(" ← %s ×%u", name, repeats)
                                            : g_strdup_printf(" ← %s", name);
        int length = g_utf8_strlen(step, -1);
        if (column > indent && column + length > columns - (int)strlen(" < .")) {
            if (lines++ == CALLER_LINES) {
                fputs(" ← …", stdout);
                break;
            }
            column = printf("\n%*s", indent, "") - 1;
        }
        fputs(step, stdout);
        column += length;
        if (g_str_equal(raw, "main"))
            break;
        while (above > caller)
            above = nodes[above].parent;
        if (above == caller && nodes[caller].parent != ROOT_NODE) {
            fputs(" ← …", stdout);
            break;
        }
    }
    puts(text_style(STYLE_PLAIN));
}

void cells_wrapper_hint(const struct measure *measure, const struct tree *tree, uint32_t site) {
    bool of_heap =
        g_str_has_prefix(measure->name, "inuse_") || g_str_has_prefix(measure->name, "alloc_");
    const char *name = tree->sites[site].name;
    if (of_heap && tree->grouping == BY_FUNCTION &&
        g_regex_match_simple("^\\w*([mMcC]|[rR]e)alloc$", name,
                             G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0))
        cells_remark("\nIf %s only wraps malloc, --hide %s charges its callers instead.", name,
                     name);
}

void cells_more_stacks(const struct measure *measure, guint count, struct amount rest) {
    if (count == 0)
        return;
    cells_text(text_amount(measure, rest).text, VALUE_WIDTH + SHARE_WIDTH, STYLE_FAINT);
    cells_remark(" in %u more stack%s", count, count == 1 ? "" : "s");
}

void cells_more_rows(const struct measure *measure, guint count, struct amount rest) {
    if (count == 0)
        return;
    if (amount_is_zero(rest))
        cells_remark("\n%u more. Use -n 0 to list them all.", count);
    else
        cells_remark("\n%u more, with %s. Use -n 0 to list them all.", count,
                     text_amount(measure, rest).text);
}

void cells_remark(const char *format, ...) {
    va_list values;
    va_start(values, format);
    fputs(text_style(STYLE_FAINT), stdout);
    vprintf(format, values);
    puts(text_style(STYLE_PLAIN));
    va_end(values);
}
