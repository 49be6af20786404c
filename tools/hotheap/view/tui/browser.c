#include "view/tui/browser.h"

#include "view/tui/pager.h"
#include "view/tui/rows.h"
#include "view/tui/screen.h"

// Narrower terminals lose the sampling error, and then the module.
enum { COLUMNS_FOR_ERROR = 72, COLUMNS_FOR_MODULE = 110, MODULE_WIDTH = 18, LEAST_NAME_WIDTH = 16 };

struct browser {
    const struct browser_options *options;
    const struct profile *profile, *base;
    struct profile *fetched, *marked; // those of the two that are the browser's to free
    bool showing_change, paused;
    int64_t next_fetch;
    const char *value;
    struct tree *tree;
    struct measure *measure;
    struct weights *weights;
    struct rows rows;
    struct scroller scroller;
    struct prompt search;
    char *message; // shown until the next key
};

static struct browser_row *row_at(const struct browser *browser, int index) {
    GArray *shown = browser->rows.shown;
    return (guint)index < shown->len ? &g_array_index(shown, struct browser_row, index) : NULL;
}

static void say(struct browser *browser, const char *message) {
    g_free(browser->message);
    browser->message = message ? text_name(message, TEXT_NAME_LIMIT) : NULL;
}

// The cursor stays with its row, wherever that has moved.
static void relist(struct browser *browser, uint64_t unfold_all) {
    const struct browser_row *selected = row_at(browser, browser->scroller.cursor);
    uint64_t path = selected ? selected->path : 0;
    rows_list(&browser->rows, &browser->search, unfold_all);
    browser->scroller.count = (int)browser->rows.shown->len;
    for (int i = 0; i < browser->scroller.count; i++)
        if (row_at(browser, i)->path == path)
            browser->scroller.cursor = i;
}

static void relist_from_top(struct browser *browser) {
    relist(browser, 0);
    browser->scroller.cursor = 0;
}

static bool remeasure(struct browser *browser, GError **error) {
    const struct profile *base = browser->showing_change ? browser->base : NULL;
    struct measure *measure = measure_new(browser->profile, base, browser->value,
                                          base && browser->options->normalize, error);
    if (!measure)
        return false;
    g_clear_pointer(&browser->weights, weights_free);
    g_clear_pointer(&browser->measure, measure_free);
    browser->measure = measure;
    browser->rows.weights = browser->weights = weights_new(browser->tree, measure);
    rows_weigh(&browser->rows);
    return true;
}

static void choose_next_value(struct browser *browser) {
    const struct profile *profile = browser->profile;
    uint32_t at = 0;
    while (at < profile->column_count && !g_str_equal(profile->columns[at]->name, browser->value))
        at++;
    // Backwards, as heap profiles list their most useful column last.
    for (uint32_t step = 1; step <= profile->column_count; step++) {
        const struct column *column =
            profile->columns[(at + profile->column_count - step) % profile->column_count];
        browser->value = column->name;
        if (!column->auxiliary && remeasure(browser, NULL))
            break;
    }
}

static void choose_next_grouping(struct browser *browser) {
    enum grouping grouping = (browser->tree->grouping + 1) % GROUPING_COUNT;
    g_clear_pointer(&browser->weights, weights_free);
    tree_free(browser->tree);
    browser->tree =
        tree_new(browser->profile->catalog, grouping, browser->options->listing.full_names);
    g_hash_table_remove_all(browser->rows.unfolded);
    remeasure(browser, NULL);
}

static void toggle_change(struct browser *browser) {
    if (browser->options->fetch && !browser->options->base && !browser->showing_change) {
        if (browser->fetched) {
            g_clear_pointer(&browser->marked, profile_free);
            browser->marked = g_steal_pointer(&browser->fetched);
        }
        browser->base = browser->profile;
    }
    g_autoptr(GError) error = NULL;
    browser->showing_change = browser->base && !browser->showing_change;
    if (!browser->base)
        say(browser, "To see a change, start with --base OLD.");
    if (!remeasure(browser, &error)) {
        browser->showing_change = false;
        say(browser, error->message);
    }
}

static void fetch(struct browser *browser) {
    const struct browser_options *options = browser->options;
    g_autoptr(GError) error = NULL;
    struct profile *profile = options->fetch(options->fetch_context, &error);
    if (profile) {
        if (profile->notes->len > 0)
            clearok(curscr, true); // a new note has been printed over the screen
        g_clear_pointer(&browser->fetched, profile_free);
        browser->profile = browser->fetched = profile;
    }
    browser->paused = !profile || !remeasure(browser, &error);
    if (browser->paused)
        say(browser, error->message);
    // At the top of a live table, watch whatever is largest.
    else if (browser->scroller.cursor == 0)
        relist_from_top(browser);
    else
        relist(browser, 0);
    browser->next_fetch = g_get_monotonic_time() + options->interval_seconds * G_USEC_PER_SEC;
}

static bool is_same_name(const char *name, void *wanted) {
    return name == wanted;
}

static void annotate(struct browser *browser, const struct browser_row *row) {
    const struct listing_context *context = &browser->options->listing;
    g_autoptr(GPtrArray) found =
        annotations_new(context->catalog, browser->measure, context->full_names, is_same_name,
                        (char *)browser->tree->sites[row->site].name);
    if (found->len > 0)
        pager_annotate(browser->measure, found->pdata[0], context);
    else
        say(browser, "Only a function can be annotated; b changes the grouping.");
}

static void move_to_parent(struct browser *browser, const struct browser_row *row) {
    for (int i = browser->scroller.cursor; i-- > 0 && row->level > 0;) {
        if (row_at(browser, i)->level < row->level) {
            browser->scroller.cursor = i;
            return;
        }
    }
}

static void handle_row_key(struct browser *browser, const struct browser_row *row, int key) {
    if (key == '\n' || key == '+' || (key == SPECIAL(KEY_RIGHT) && row->mark == '+') ||
        ((key == SPECIAL(KEY_LEFT) || key == '-') && row->mark == '-')) {
        rows_toggle(&browser->rows, row);
        relist(browser, 0);
    } else if (key == SPECIAL(KEY_LEFT) || key == '-') {
        move_to_parent(browser, row);
    } else if (key == 'E') {
        relist(browser, row->path);
    } else if (key == 'a') {
        annotate(browser, row);
    }
}

static void handle_key(struct browser *browser, int key) {
    struct rows *rows = &browser->rows;
    switch (key) {
    case 'c':
        rows->callees = !rows->callees;
        rows_weigh(rows);
        relist(browser, 0);
        return;
    case 'p':
        browser->paused = !browser->paused;
        return;
    case '?':
    case 'h':
    case SPECIAL(KEY_F(1)):
        pager_help(browser->profile->notes);
        return;
    case 's':
        rows->sorting = (rows->sorting + 1) % SORTING_COUNT;
        rows_weigh(rows);
        break;
    case 'v':
        choose_next_value(browser);
        break;
    case 'b':
        choose_next_grouping(browser);
        break;
    case 'd':
        toggle_change(browser);
        break;
    case 'C':
        g_hash_table_remove_all(rows->unfolded);
        break;
    case ESCAPE:
        g_string_truncate(browser->search.text, 0);
        relist(browser, 0);
        return;
    default:
        if (!scroller_key(&browser->scroller, key) && row_at(browser, browser->scroller.cursor))
            handle_row_key(browser, row_at(browser, browser->scroller.cursor), key);
        return;
    }
    relist_from_top(browser);
}

// Pads by characters, where printf would count bytes.
static void append_cell(GString *line, const char *text, int width) {
    int padding = MAX(abs(width) - (int)g_utf8_strlen(text, -1), 0);
    g_string_append_printf(line, "%*s%s%*s ", width > 0 ? padding : 0, "", text,
                           width < 0 ? padding : 0, "");
}

enum { CHILDREN, CHILDREN_SHARE, SELF, SELF_SHARE, SAMPLING_ERROR, MODULE, CELL_COUNT };

static GString *format_cells(const struct browser *browser, const char *cells[CELL_COUNT]) {
    int share = browser->measure->is_change ? 8 : 6;
    const int widths[CELL_COUNT] = {
        10,
        share,
        10,
        share,
        browser->measure->total.variance > 0 && COLS >= COLUMNS_FOR_ERROR ? 9 : 0,
        browser->tree->grouping < BY_MODULE && COLS >= COLUMNS_FOR_MODULE ? -MODULE_WIDTH : 0};
    GString *line = g_string_new(NULL);
    for (int i = 0; i < CELL_COUNT; i++)
        if (widths[i])
            append_cell(i == MODULE ? g_string_append_c(line, ' ') : line, cells[i], widths[i]);
    return line;
}

static void draw_row(const struct browser *browser, int index) {
    const struct measure *measure = browser->measure;
    const struct browser_row *row = row_at(browser, index);
    const struct site *site = &browser->tree->sites[row->site];
    bool has_self = row->level == 0 || !amount_is_zero(row->self);
    struct amount main =
        row->level == 0 && browser->rows.sorting == SORT_BY_SELF && !amount_is_zero(row->self)
            ? row->self
            : row->all;
    struct short_text texts[] = {text_amount(measure, row->all), text_share(measure, row->all),
                                 text_amount(measure, row->self), text_share(measure, row->self),
                                 text_error(measure, main)};
    g_autofree char *file = site->module ? g_path_get_basename(site->module) : NULL;
    g_autofree char *module = text_name(file ?: "", MODULE_WIDTH);
    g_autoptr(GString) line = format_cells(
        browser, (const char *[]){texts[0].text, texts[1].text, has_self ? texts[2].text : "",
                                  has_self ? texts[3].text : "", texts[4].text, module});

    int room = COLS - (int)g_utf8_strlen(line->str, -1) - 3;
    int indent = MAX(MIN(2 * (int)row->level, room - LEAST_NAME_WIDTH), 0);
    g_autofree char *name = text_name(site->name, MAX(room - indent, LEAST_NAME_WIDTH));
    g_string_append_printf(line, " %*s%c %s", indent, "", row->mark, name);
    screen_line(FIRST_LIST_ROW + index - browser->scroller.top, text_amount_style(measure, main),
                index == browser->scroller.cursor, line->str);
}

static char *describe_state(const struct browser *browser) {
    static const char *const sortings[] = {"self", "children", "name"};
    GString *text = g_string_new(NULL);
    g_string_printf(text, "Sorted by %s; unfolds %s", sortings[browser->rows.sorting],
                    browser->rows.callees ? "callees" : "callers");
    if (browser->measure->is_change)
        g_string_append(text, "; 100% is the old total");
    if (browser->search.text->len > 0)
        g_string_append_printf(text, "; only '%s'", browser->search.text->str);
    if (browser->options->fetch)
        g_string_append(text, browser->paused ? "; paused" : "; live");
    guint notes = browser->profile->notes->len;
    if (notes > 0)
        g_string_append_printf(text, "; %u %s under ?", notes, notes > 1 ? "notes" : "note");
    return g_string_free(text, false);
}

static void draw(struct browser *browser) {
    erase();
    g_autofree char *headline = text_headline(browser->measure);
    g_autofree char *name = text_name(browser->options->title, TEXT_NAME_LIMIT);
    g_autofree char *title = g_strdup_printf("%s  in %s", headline, name);
    g_autofree char *state = describe_state(browser);
    screen_line(TITLE_ROW, STYLE_BOLD, true, title);
    screen_line(STATUS_ROW, browser->message ? STYLE_BOLD : STYLE_FAINT, false,
                browser->message ?: state);
    g_autoptr(GString) columns =
        format_cells(browser, (const char *[]){"children", "", "self", "", "error", "module"});
    g_string_append_printf(columns, "   %s", grouping_names[browser->tree->grouping]);
    screen_line(COLUMNS_ROW, STYLE_BOLD, false, columns->str);

    struct scroller *scroller = &browser->scroller;
    scroller_settle(scroller);
    for (int i = scroller->top; i < MIN(scroller->count, scroller->top + scroller_height()); i++)
        draw_row(browser, i);
    if (scroller->count == 0)
        screen_line(FIRST_LIST_ROW, STYLE_FAINT, false,
                    "  Nothing to show. Escape clears a search, and v picks another value.");
    prompt_draw(&browser->search,
                "Enter unfold  a annotate  / search  s sort  v value  d diff  ? help  q quit");
}

static void interact(struct browser *browser) {
    relist(browser, 0);
    for (;;) {
        bool live = browser->options->fetch && !browser->paused;
        if (live && g_get_monotonic_time() >= browser->next_fetch)
            fetch(browser);
        draw(browser);
        int64_t wait = MAX(browser->next_fetch - g_get_monotonic_time(), 0) / 1000 + 1;
        int key = screen_key(live ? (int)wait : -1);
        if (key == SCREEN_TIMEOUT || key == SPECIAL(KEY_RESIZE))
            continue;
        say(browser, NULL);
        if (prompt_key(&browser->search, key))
            relist_from_top(browser);
        else if (key == 'q' || key == SCREEN_CLOSED)
            return;
        else
            handle_key(browser, key);
    }
}

bool browser_run(const struct browser_options *options, GError **error) {
    g_autoptr(GString) search = g_string_new(NULL);
    struct browser browser = {
        .options = options,
        .profile = options->profile,
        .base = options->base,
        .showing_change = options->base,
        .next_fetch = g_get_monotonic_time() + options->interval_seconds * G_USEC_PER_SEC,
        .value = options->value,
        .tree = tree_new(options->profile->catalog, options->grouping, options->listing.full_names),
        .search.text = search,
    };
    rows_init(&browser.rows);
    bool opened = remeasure(&browser, error) && screen_open(error);
    if (opened) {
        browser.value = browser.measure->name;
        interact(&browser);
        screen_close();
    }
    rows_clear(&browser.rows);
    g_clear_pointer(&browser.weights, weights_free);
    g_clear_pointer(&browser.measure, measure_free);
    g_clear_pointer(&browser.fetched, profile_free);
    g_clear_pointer(&browser.marked, profile_free);
    tree_free(browser.tree);
    g_free(browser.message);
    return opened;
}
