#include "view/tui/screen.h"

#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <unistd.h>
#include <wchar.h>

enum { ESCAPE_MILLISECONDS = 25, DELETE = 127 };

static SCREEN *terminal;
static FILE *keyboard;

bool screen_open(GError **error) {
    // Like the text reports, this writes UTF-8 where no locale is set, as is common over ssh.
    if (!setlocale(LC_CTYPE, "") || g_str_equal(nl_langinfo(CODESET), "ANSI_X3.4-1968"))
        setlocale(LC_CTYPE, "C.UTF-8");
    keyboard = isatty(STDOUT_FILENO) ? fopen("/dev/tty", "re") : NULL; // the profile may be stdin
    terminal = keyboard ? newterm(NULL, stdout, keyboard) : NULL;
    if (!terminal) {
        if (keyboard)
            g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                        "the terminal type '%s' is unknown; try TERM=xterm",
                        g_getenv("TERM") ?: "");
        else
            g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                        "tui needs a terminal; 'hotheap top' and 'hotheap tree' print text");
        g_clear_pointer(&keyboard, fclose);
        return false;
    }
    cbreak();
    noecho();
    keypad(stdscr, true);
    curs_set(0);
    set_escdelay(ESCAPE_MILLISECONDS);
    if (*text_style(STYLE_RED) && start_color() == OK && use_default_colors() == OK) {
        init_pair(STYLE_RED, COLOR_RED, -1);
        init_pair(STYLE_GREEN, COLOR_GREEN, -1);
    }
    return true;
}

void screen_close(void) {
    endwin();
    delscreen(terminal);
    fclose(keyboard);
}

int screen_key(int milliseconds) {
    wint_t key;
    timeout(milliseconds);
    int kind = get_wch(&key);
    if (kind == ERR) {
        // Under nohup, a terminal that has gone would otherwise be read for ever.
        struct pollfd state = {.fd = fileno(keyboard)};
        return poll(&state, 1, 0) > 0 ? SCREEN_CLOSED : SCREEN_TIMEOUT;
    }
    if (kind == KEY_CODE_YES)
        return key == KEY_ENTER ? '\n' : key == KEY_BACKSPACE ? '\b' : SPECIAL((int)key);
    return key == DELETE ? '\b' : (int)key;
}

void screen_line(int row, enum text_style style, bool highlighted, const char *text) {
    if (move(row, 0) == ERR)
        return;
    attr_t look = style == STYLE_BOLD ? A_BOLD : style == STYLE_FAINT ? A_DIM : COLOR_PAIR(style);
    attrset(highlighted ? A_REVERSE : look);
    int column = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        wchar_t character = (wchar_t)g_utf8_get_char(text);
        if (wcwidth(character) < 0)
            character = '?';
        if (column + wcwidth(character) > COLS)
            break;
        addnwstr(&character, 1);
        column += wcwidth(character);
    }
    for (; column < COLS; column++)
        addch(' ');
}

int scroller_height(void) {
    return MAX(LINES - FIRST_LIST_ROW - 1, 1);
}

bool scroller_key(struct scroller *scroller, int key) {
    int page = key == SPECIAL(KEY_NPAGE) || key == ' ' ? 1 : key == SPECIAL(KEY_PPAGE) ? -1 : 0;
    if (page) {
        scroller->cursor += page * scroller_height();
        scroller->top += page * scroller_height();
    } else if (key == SPECIAL(KEY_UP) || key == 'k') {
        scroller->cursor--;
    } else if (key == SPECIAL(KEY_DOWN) || key == 'j') {
        scroller->cursor++;
    } else if (key == SPECIAL(KEY_HOME) || key == 'g') {
        scroller->cursor = 0;
    } else if (key == SPECIAL(KEY_END) || key == 'G') {
        scroller->cursor = scroller->count - 1;
    } else {
        return false;
    }
    scroller_settle(scroller);
    return true;
}

void scroller_settle(struct scroller *scroller) {
    int height = scroller_height();
    scroller->cursor = MAX(MIN(scroller->cursor, scroller->count - 1), 0);
    scroller->top = CLAMP(scroller->top, scroller->cursor - height + 1, scroller->cursor);
    scroller->top = MAX(MIN(scroller->top, scroller->count - height), 0);
}
