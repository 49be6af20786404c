// The terminal: lines of text, a scrolling list and keys.
#pragma once

#include "view/text.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>

// Keys that are not characters are negative, so that the two cannot be confused.
#define SPECIAL(key) (-(key))
enum { SCREEN_TIMEOUT = 0, SCREEN_CLOSED = -1, ESCAPE = 27 };

// Rows above the list: the title, a status line and the names of the columns. One is below it.
enum { TITLE_ROW, STATUS_ROW, COLUMNS_ROW, FIRST_LIST_ROW };

bool screen_open(GError **error);
void screen_close(void);

// Waits for a key, for ever if `milliseconds` is negative. Enter is '\n' and Backspace is '\b'.
int screen_key(int milliseconds);

// Fills a row with text that is safe to print, cut at the right edge.
void screen_line(int row, enum text_style style, bool highlighted, const char *text);

// Which of `count` lines is selected, and which is the first on the screen.
struct scroller {
    int count, cursor, top;
};

int scroller_height(void);

// Returns whether the key was one that moves.
bool scroller_key(struct scroller *scroller, int key);

// Brings the cursor into the list and onto the screen.
void scroller_settle(struct scroller *scroller);
