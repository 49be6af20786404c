#include "view/tui/pager.h"

#include "view/listing_text.h"
#include "view/tui/prompt.h"
#include "view/tui/screen.h"

enum { SIDEWAYS_STEP = 8 };

struct line {
    char *text;
    enum text_style style;
    double heat;
};

struct page {
    const char *title, *status, *columns, *hints;
    const char *own_keys; // handed to the caller, like those that leave
    GArray *lines;
    struct scroller scroller;
    int shift; // characters hidden at the left
};

static struct line *line_at(const struct page *page, int index) {
    return &g_array_index(page->lines, struct line, index);
}

static void add_line(struct page *page, struct line line) {
    if (!page->lines)
        page->lines = g_array_new(false, false, sizeof line);
    g_array_append_val(page->lines, line);
    page->scroller.count++;
}

static void free_lines(struct page *page) {
    for (int i = 0; i < page->scroller.count; i++)
        g_free(line_at(page, i)->text);
    g_clear_pointer(&page->lines, g_array_unref);
}

static const char *shifted(const struct page *page, const char *text) {
    return g_utf8_offset_to_pointer(text, MIN(page->shift, g_utf8_strlen(text, -1)));
}

static void draw(struct page *page, const struct prompt *prompt) {
    erase();
    screen_line(TITLE_ROW, STYLE_BOLD, true, page->title);
    screen_line(STATUS_ROW, STYLE_PLAIN, false, page->status);
    screen_line(COLUMNS_ROW, STYLE_FAINT, false, shifted(page, page->columns));
    struct scroller *scroller = &page->scroller;
    scroller_settle(scroller);
    for (int i = scroller->top; i < MIN(scroller->count, scroller->top + scroller_height()); i++)
        screen_line(FIRST_LIST_ROW + i - scroller->top, line_at(page, i)->style,
                    i == scroller->cursor, shifted(page, line_at(page, i)->text));
    prompt_draw(prompt, page->hints);
}

static void jump(struct page *page, int index) {
    page->scroller.cursor = index;
    page->scroller.top = index - scroller_height() / 2;
}

static void find(struct page *page, const struct prompt *prompt, int first, int direction) {
    int count = page->scroller.count;
    for (int i = 0; i < count; i++) {
        int index = (first + direction * i + count) % count;
        if (prompt_matches(prompt, line_at(page, index)->text)) {
            jump(page, index);
            return;
        }
    }
}

static bool is_hotter(const struct page *page, int a, int b) {
    double first = line_at(page, a)->heat, second = line_at(page, b)->heat;
    return first > second || (first == second && a < b);
}

// The hottest line that is cooler than `than`, or of all for -1. Returns -1 if there is none.
static int next_hottest(const struct page *page, int than) {
    int best = -1;
    for (int i = 0; i < page->scroller.count; i++)
        if (line_at(page, i)->heat > 0 && (than < 0 || is_hotter(page, than, i)) &&
            (best < 0 || is_hotter(page, i, best)))
            best = i;
    return best;
}

// Returns the key that ended it.
static int run_page(struct page *page) {
    g_autoptr(GString) search = g_string_new(NULL);
    struct prompt prompt = {.text = search};
    jump(page, next_hottest(page, -1));
    for (;;) {
        draw(page, &prompt);
        int key = screen_key(-1), cursor = page->scroller.cursor;
        if (prompt_key(&prompt, key)) {
            find(page, &prompt, cursor, 1);
        } else if (key == 'n' || key == 'N') {
            find(page, &prompt, key == 'n' ? cursor + 1 : cursor - 1, key == 'n' ? 1 : -1);
        } else if (key == '\t') {
            int next = next_hottest(page, cursor);
            jump(page, next >= 0 ? next : next_hottest(page, -1));
        } else if (key == SPECIAL(KEY_RIGHT)) {
            page->shift += SIDEWAYS_STEP;
        } else if (key == SPECIAL(KEY_LEFT) && page->shift > 0) {
            page->shift -= SIDEWAYS_STEP;
        } else if (key == 'q' || key == ESCAPE || key == SPECIAL(KEY_LEFT) ||
                   key == SCREEN_CLOSED || (key > 0 && key < 128 && strchr(page->own_keys, key))) {
            return key;
        } else {
            scroller_key(&page->scroller, key);
        }
    }
}

static bool has_source_text(const GArray *rows) {
    for (guint i = 0; i < rows->len; i++) {
        const struct listing_row *row = &g_array_index(rows, struct listing_row, i);
        if (row->kind == LISTING_SOURCE && *row->text)
            return true;
    }
    return false;
}

void pager_annotate(const struct measure *measure, const struct annotation *annotation,
                    const struct listing_context *context) {
    g_autofree char *title = listing_text_title(measure, annotation);
    g_autofree char *headline = text_headline(measure);
    g_autofree char *columns = listing_text_columns(measure);
    g_autoptr(GArray) source = listing_source(annotation, context);
    g_autoptr(GArray) assembly = NULL;
    bool in_source = has_source_text(source);
    for (int key = 'a'; key == 'a' || key == '?'; in_source ^= key == 'a') {
        if (!in_source && !assembly)
            assembly = listing_instructions(annotation, context);
        g_autofree char *hints =
            g_strdup_printf("a %s  Tab next hottest  / search  n next  ? help  q back",
                            in_source ? "assembly" : "source");
        struct page page = {title, headline, columns, hints, .own_keys = "a?"};
        const GArray *rows = in_source ? source : assembly;
        for (guint i = 0; i < rows->len; i++) {
            const struct listing_row *row = &g_array_index(rows, struct listing_row, i);
            add_line(&page, (struct line){listing_text_row(measure, annotation, row),
                                          listing_text_style(measure, annotation, row),
                                          fabs(row->cum.value)});
        }
        key = run_page(&page);
        free_lines(&page);
        if (key == '?')
            pager_help(NULL);
    }
}

void pager_help(const GPtrArray *notes) {
    static const char *const keys[] = {
        "Up Down j k    Move; also PgUp, PgDn, Space, Home, End, g and G",
        "Enter +        Unfold or fold the call chains of a row; also Right and Left",
        "E C            Unfold everything below a row; fold all rows",
        "c              Unfold callers or callees",
        "a              Annotate the function; again for source or assembly",
        "Tab            In annotated code, go to the next hottest line",
        "/              Search; Escape clears it. In annotated code, n and N repeat it",
        "s              Sort by self, children or name",
        "v              Choose the next value, such as allocated bytes",
        "b              Group by function, line, file, address, module, thread, ...",
        "d              Show the change since --base, or with --pid from now on",
        "p              With --pid, pause or resume",
        "q              Go back, or quit",
    };
    struct page page = {"hotheap tui",
                        "Self is a function's own value; children adds all it calls.", "", "q back",
                        .own_keys = "?"};
    for (guint i = 0; notes && i < notes->len; i++) {
        g_autofree char *note = text_name(notes->pdata[i], G_MAXINT);
        for (const char *rest = note; *rest;) {
            char *part = g_utf8_substring(rest, 0, MIN(g_utf8_strlen(rest, -1), MAX(COLS, 1)));
            add_line(&page, (struct line){part, STYLE_BOLD, 0});
            rest += strlen(part);
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        add_line(&page, (struct line){.text = g_strdup(keys[i])});
    run_page(&page);
    free_lines(&page);
}
